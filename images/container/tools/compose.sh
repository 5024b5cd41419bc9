#!/bin/sh
# Starts Docker, and a dev container's other services. It has a mount namespace of its own, whose root
# becomes the Debian that has Docker. The dev container may run a second Docker, so this one keeps apart.
set -eu

debian=/opt/vmrun/container/debian.sh
system=/opt/vmrun/system
run=/run/vmrun/compose

$debian mount --bind $system $system
for dir in dev home proc run shares sys; do
	$debian mount --rbind /$dir $system/$dir
done
cd $system
$debian pivot_root . mnt

# None of the dev container's variables.
# shellcheck disable=SC2016 # for the inner shell
exec /usr/bin/env -i PATH=/usr/sbin:/usr/bin DOCKER_HOST=unix://$run/docker.sock /bin/sh -ec '
	umount --lazy /mnt
	. /etc/default/docker
	ulimit -n "$(ulimit -Hn)"
	mkdir -p "$0"
	start() {
		dockerd --host "$DOCKER_HOST" --pidfile "$0/docker.pid" --exec-root "$0" --bridge none >"$0/docker.log" 2>&1 &
		until [ -S "$0/docker.sock" ] && curl -fs --unix-socket "$0/docker.sock" http://localhost/_ping >/dev/null; do
			kill -0 $! 2>/dev/null || return 1
			sleep 0.1
		done
	}
	# dockerd gives containerd 15 s, which is too little for a first start on a busy machine.
	start || start || { tail "$0/docker.log"; exit 1; }
	. /etc/vmrun-compose.sh' $run
