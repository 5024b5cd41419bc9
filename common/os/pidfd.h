/* The pidfd system calls, which glibc wraps only from 2.36 on. */
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns a descriptor that becomes readable when the process ends, or -1 with errno set. */
static inline int pidfd_of(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

static inline void pidfd_kill(int pidfd)
{
	syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
}
