/*
 * A list names every call by which some release of glibc, libevent, libcurl, GnuTLS or a sanitizer
 * does a job, not just the one seen here. A call that libraries try and can do without fails, so
 * that it does not end the process.
 */
#include "common/sandbox/syscall_lists.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* clang-format off */
#define ALLOW(name, ...) { SCMP_ACT_ALLOW, SCMP_SYS(name), { __VA_ARGS__ } }
#define FAIL(code, name, ...) { SCMP_ACT_ERRNO(code), SCMP_SYS(name), { __VA_ARGS__ } }
#define DENY(name, ...) FAIL(EPERM, name, __VA_ARGS__)
#define END { 0 }

#define MASKED(arg, mask, value) { arg, SCMP_CMP_MASKED_EQ, mask, value }
/* The kernel ignores the upper half of an int's register, so a comparison must too. */
#define IS(arg, value) MASKED(arg, UINT32_MAX, value)
#define LACKS(arg, bits) MASKED(arg, bits, 0)
#define IS_NOT(arg, value) { arg, SCMP_CMP_NE, value, 0 }
#define SOCKET(family, type, protocol) IS(0, family), MASKED(1, 0xf, type), IS(2, protocol)

#define OPEN_TO_CHANGE (O_ACCMODE | O_CREAT | O_TRUNC)
#define CLONE_NAMESPACES (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | \
			  CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)

const struct call_rule calls_of_any_worker[] = {
	/*
	 * Descriptors that are already open. MSG_FASTOPEN would connect without Landlock's check.
	 */
	ALLOW(read), ALLOW(readv), ALLOW(write), ALLOW(writev), ALLOW(lseek), ALLOW(close),
	ALLOW(recvfrom), ALLOW(recvmsg), ALLOW(shutdown), ALLOW(getsockopt), ALLOW(getsockname),
	ALLOW(sendto, LACKS(3, MSG_FASTOPEN)), ALLOW(sendmsg, LACKS(2, MSG_FASTOPEN)),
	ALLOW(fstat), ALLOW(newfstatat), ALLOW(statx), ALLOW(dup),
	ALLOW(fcntl, IS(1, F_GETFD)), ALLOW(fcntl, IS(1, F_SETFD)),
	ALLOW(fcntl, IS(1, F_GETFL)), ALLOW(fcntl, IS(1, F_SETFL)),
	ALLOW(fcntl, IS(1, F_DUPFD_CLOEXEC)), ALLOW(fcntl, IS(1, F_GET_SEALS)),
	ALLOW(ioctl, IS(1, FIONREAD)), ALLOW(ioctl, IS(1, FIONBIO)),
	FAIL(ENOTTY, ioctl, IS(1, TCGETS)), FAIL(ENOTTY, ioctl, IS(1, TCGETS2)),

	/* The event loop. A datagram pair could send to any address. */
	ALLOW(epoll_create1), ALLOW(epoll_ctl), ALLOW(epoll_wait), ALLOW(epoll_pwait),
	ALLOW(epoll_pwait2), ALLOW(poll), ALLOW(ppoll), ALLOW(eventfd2), ALLOW(pipe), ALLOW(pipe2),
	ALLOW(timerfd_create), ALLOW(timerfd_settime), ALLOW(signalfd4),
	ALLOW(socketpair, SOCKET(AF_UNIX, SOCK_STREAM, 0)),

	/* Memory, none of which can become code. */
	ALLOW(brk), ALLOW(munmap), ALLOW(mremap), ALLOW(madvise),
	ALLOW(mmap, LACKS(2, PROT_EXEC)), ALLOW(mprotect, LACKS(2, PROT_EXEC)),
	FAIL(EINVAL, prctl, IS(0, PR_SET_VMA)),

	/* Time, and facts about itself. */
	ALLOW(clock_gettime), ALLOW(clock_getres), ALLOW(gettimeofday), ALLOW(time),
	ALLOW(clock_nanosleep), ALLOW(nanosleep), ALLOW(futex), ALLOW(sched_yield),
	ALLOW(getpid), ALLOW(gettid), ALLOW(getuid), ALLOW(geteuid), ALLOW(getgid), ALLOW(getegid),
	ALLOW(getrandom), ALLOW(getrusage), ALLOW(getcpu), ALLOW(sched_getaffinity), ALLOW(sysinfo),
	ALLOW(getrlimit), ALLOW(prlimit64, IS(0, 0)),

	/* Signals to itself, for abort(), and the end. */
	ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(sigaltstack),
	ALLOW(restart_syscall), ALLOW(tgkill, { 0, SCMP_CMP_EQ, RULE_OWN_PID, 0 }),
	ALLOW(exit), ALLOW(exit_group),
	END,
};

const struct call_rule calls_for_vhost[] = {
	ALLOW(accept4), ALLOW(fstatfs),
	END,
};

/* malloc() looks in /proc and /sys, and so does a sanitizer's report. */
const struct call_rule calls_for_no_files[] = {
	FAIL(EACCES, open), FAIL(EACCES, openat), FAIL(EACCES, stat),
	FAIL(EACCES, readlink), FAIL(EACCES, readlinkat),
	END,
};

const struct call_rule calls_for_reading[] = {
	ALLOW(open, LACKS(1, OPEN_TO_CHANGE)), ALLOW(openat, LACKS(2, OPEN_TO_CHANGE)),
	ALLOW(pread64), ALLOW(preadv), ALLOW(preadv2), ALLOW(fadvise64), ALLOW(getdents64),
	ALLOW(stat), ALLOW(lstat), ALLOW(readlink), ALLOW(readlinkat), ALLOW(getcwd),
	ALLOW(access), ALLOW(faccessat), ALLOW(faccessat2),
	END,
};

/* A filter cannot see openat2()'s flags. The read-only mounts and Landlock keep it from writing. */
const struct call_rule calls_for_walking[] = {
	ALLOW(openat2), ALLOW(statfs),
	END,
};

/* libgit2 tries to update a pack's date when it is asked to write an object that the pack has. */
const struct call_rule calls_for_libgit2[] = {
	FAIL(EROFS, utimensat), FAIL(EROFS, utimes),
	END,
};

const struct call_rule calls_for_network[] = {
	/* TCP, and UDP for DNS. No other protocol, since Landlock would not know its ports. */
	ALLOW(socket, SOCKET(AF_INET, SOCK_STREAM, 0)),
	ALLOW(socket, SOCKET(AF_INET, SOCK_STREAM, IPPROTO_TCP)),
	ALLOW(socket, SOCKET(AF_INET, SOCK_DGRAM, 0)),
	ALLOW(socket, SOCKET(AF_INET6, SOCK_STREAM, 0)),
	ALLOW(socket, SOCKET(AF_INET6, SOCK_STREAM, IPPROTO_TCP)),
	ALLOW(socket, SOCKET(AF_INET6, SOCK_DGRAM, 0)),
	ALLOW(connect), ALLOW(setsockopt), ALLOW(getpeername), ALLOW(uname),
	ALLOW(sendmmsg, LACKS(3, MSG_FASTOPEN)), ALLOW(select), ALLOW(pselect6),

	/* The host's own addresses. */
	ALLOW(socket, SOCKET(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)), ALLOW(bind),
	ALLOW(ioctl, IS(1, SIOCGIFINDEX)), ALLOW(ioctl, IS(1, SIOCGIFNAME)),

	/* glibc tries nscd's socket. The host's abstract sockets are in this network namespace. */
	FAIL(EACCES, socket, IS(0, AF_UNIX)),

	/* Threads, for the resolver. A filter cannot see clone3()'s flags, so glibc must use clone(). */
	ALLOW(clone, MASKED(0, CLONE_THREAD | CLONE_NAMESPACES, CLONE_THREAD)), FAIL(ENOSYS, clone3),
	ALLOW(set_robust_list), ALLOW(rseq),
	END,
};

/*
 * The broker writes a file of the certificates to trust, and limits itself to its upstreams' ports.
 */
const struct call_rule calls_for_broker_setup[] = {
	ALLOW(openat, MASKED(2, O_ACCMODE | O_NOFOLLOW, O_WRONLY | O_NOFOLLOW)),
	ALLOW(prctl, IS(0, PR_SET_DUMPABLE), IS(1, 0)),
	ALLOW(landlock_create_ruleset), ALLOW(landlock_add_rule), ALLOW(landlock_restrict_self),
	END,
};

const struct call_rule calls_denied_to_programs[] = {
	/* The VM's other processes, which share its PID namespace and its user. */
	DENY(kill), DENY(tkill), DENY(tgkill, IS_NOT(0, RULE_OWN_PID)),
	DENY(rt_sigqueueinfo), DENY(rt_tgsigqueueinfo), DENY(prlimit64, IS_NOT(0, 0)),
	DENY(fcntl, IS(1, F_SETOWN)), DENY(fcntl, IS(1, F_SETOWN_EX)),
	DENY(ioctl, IS(1, FIOSETOWN)), DENY(ioctl, IS(1, SIOCSPGRP)),
	DENY(ptrace), DENY(process_vm_readv), DENY(process_vm_writev), DENY(process_madvise),
	DENY(pidfd_open), DENY(pidfd_getfd), DENY(pidfd_send_signal), DENY(kcmp),
	DENY(setpriority), DENY(ioprio_set), DENY(sched_setscheduler), DENY(sched_setattr),

	/* Typing into a terminal, and the user's keys. */
	DENY(ioctl, IS(1, TIOCSTI)), DENY(ioctl, IS(1, TIOCLINUX)),
	DENY(keyctl), DENY(add_key), DENY(request_key),

	/* Other views of the files, and a change that Landlock before version 3 does not see. */
	DENY(unshare), DENY(setns), DENY(clone, MASKED(0, CLONE_NEWUSER, CLONE_NEWUSER)),
	FAIL(ENOSYS, clone3), DENY(mount), DENY(umount2), DENY(pivot_root), DENY(chroot),
	DENY(open_tree), DENY(move_mount), DENY(mount_setattr), DENY(fsopen), DENY(fspick),
	DENY(open_by_handle_at), DENY(truncate),

	/* Large parts of the kernel. What goes through an io_uring would not be filtered. */
	FAIL(ENOSYS, io_uring_setup), DENY(bpf), DENY(perf_event_open), DENY(userfaultfd),
	DENY(fanotify_init), DENY(modify_ldt), DENY(personality), DENY(syslog), DENY(vmsplice),
	END,
};

/* Git must stay in its process group, which is killed when the connection ends. */
const struct call_rule calls_denied_to_git[] = {
	DENY(socket), DENY(setsid), DENY(setpgid),
	END,
};

const struct call_rule calls_denied_to_qemu[] = {
	DENY(socket, IS_NOT(0, AF_UNIX)),
	END,
};
/* clang-format on */
