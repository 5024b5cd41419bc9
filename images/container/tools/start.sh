#!/bin/sh
# A dev container's service: what its every start does. It makes /run/vmrun/container-started when the
# task's command may run.
set -eu

here=/opt/vmrun/container
debian=$here/debian.sh
# postStartCommand may be a server that never ends, so it gets this many seconds, and then runs on.
post_start_wait=60

run_hook() {
	[ ! -e "$here/hooks/$1" ] || HOME=/home/agent USER=agent LOGNAME=agent XDG_RUNTIME_DIR=/run/user/1000 \
		PATH=/home/agent/.local/bin:$PATH \
		$debian setpriv --reuid=1000 --regid=1000 --init-groups $here/hook.sh "$1"
}

started() {
	: >/run/vmrun/container-started
}

# A recipe's step has no clone.
[ -d /home/agent/repo ] || { started && exit; }

[ ! -e /opt/vmrun/system/etc/vmrun-compose.sh ] || $debian unshare --mount --propagation slave $here/compose.sh
[ ! -s $here/hooks/entrypoints ] || /bin/sh $here/hooks/entrypoints || true

# In the VM that runs the commands for creation, those must come first.
[ -e $here/hooks/created ] || { started && exit; }

if [ -e $here/hooks/postStartCommand ]; then
	{ $debian sleep $post_start_wait && started; } &
	run_hook postStartCommand
	kill $! 2>/dev/null || true
fi
started
run_hook postAttachCommand || true
