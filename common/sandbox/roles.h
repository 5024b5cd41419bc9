/* What each kind of sandboxed process may do. Which files it has is up to its struct sandbox. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct role {
	/* Adds what installed programs need: /usr, /dev/null and the like. No procfs. */
	bool runs_programs;

	/*
	 * Keeps the host's network namespace, and adds the files that name resolution reads. If the
	 * host later replaces such a file by rename, the sandbox still sees the old content.
	 */
	bool network;

	const struct syscall_filter *filter;
	unsigned threads_max; /* of all its processes together; the kernel exempts root */
	/* RLIMIT_DATA, which does not count guest memory; 0 for no limit */
	uint64_t data_max_bytes;
};

extern const struct role role_vsock;
extern const struct role role_terminal;
extern const struct role role_shares;
extern const struct role role_egress;
extern const struct role role_broker;
extern const struct role role_reader;
extern const struct role role_git;
extern const struct role role_qemu;
