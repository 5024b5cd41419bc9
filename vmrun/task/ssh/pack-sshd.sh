#!/bin/sh
# Prints a tar archive of the sshd that this guest has installed. The archive brings its own loader
# and libraries, so it runs in any image. It must appear at $1, and serves the user $2.
set -eu
umask 022

top=$1
libraries=/usr/lib/x86_64-linux-gnu
mkdir -p "$top/lib" "$top/programs"
cd "$top"

cp /usr/bin/scp /usr/sbin/sshd /usr/lib/openssh/sshd-session /usr/lib/openssh/sshd-auth programs/
cp $libraries/libnss_wrapper.so lib/
ldd programs/* lib/* | grep -o ' /[^ ]*\|	/[^ ]*' | sort -u | xargs cp -t lib/

# With nss_wrapper, sshd takes its accounts from files of ours, and not from the image's.
for program in programs/*; do
	cat >"${program##*/}" <<-END
		#!/bin/sh
		exec $top/lib/ld-linux-x86-64.so.2 --library-path $top/lib \\
			--preload $top/lib/libnss_wrapper.so $top/$program "\$@"
	END
done

# The protocol needs a host key. This one proves nothing, and is no secret.
ssh-keygen -q -t ed25519 -N '' -C '' -f host-key
chmod a+r host-key

# Whoever can start this sshd can run any command in the guest, so it asks for no login.
cat >config <<-END
	HostKey $top/host-key
	SshdSessionPath $top/sshd-session
	SshdAuthPath $top/sshd-auth
	PermitEmptyPasswords yes
	AllowAgentForwarding no
	AllowTcpForwarding local
	AllowStreamLocalForwarding local
	LogLevel FATAL
	PrintLastLog no
	PrintMotd no
	Subsystem sftp internal-sftp
END

# Serves one connection, on standard input and output. A container's user has a second name,
# which `id` would give.
sed "s/@USER@/$2/" >serve <<-'END'
	#!/bin/sh -e
	top=${0%/*}
	own=$(mktemp -d "$XDG_RUNTIME_DIR/ssh.XXXXXX")
	trap 'rm -r "$own"' EXIT
	trap exit HUP
	(unset PWD OLDPWD SHLVL TERM && export -p) >"$own/variables"
	echo "@USER@::$(id -u):$(id -g)::$HOME:$top/shell" >"$own/passwd"
	echo "@USER@:x:$(id -g):" >"$own/group"
	NSS_WRAPPER_PASSWD=$own/passwd NSS_WRAPPER_GROUP=$own/group \
		"$top/sshd" -i -e -f "$top/config" -o "SetEnv=VMRUN_VARIABLES=$own/variables"
END

# sshd starts each session with a bare environment. This puts the task's back.
cat >shell <<-'END'
	#!/bin/sh
	. "$VMRUN_VARIABLES"
	unset VMRUN_VARIABLES
	[ $# -gt 0 ] || set -- -l
	# For scp's old protocol, which runs an scp on this side.
	case $2 in scp\ *) PATH=$PATH:${0%/*} ;; esac
	exec "$SHELL" "$@"
END

chmod +x scp serve shell sshd*
tar -c .
