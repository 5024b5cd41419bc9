#include "common/sandbox/roles.h"

#include "common/sandbox/syscall_lists.h"
#include "common/text/units.h"

#define LISTS(...) ((const struct call_rule *const[]){ __VA_ARGS__, NULL })
#define ALLOW_LIST(...)                                                                            \
	(&(const struct syscall_filter){ true, LISTS(calls_of_any_worker, __VA_ARGS__) })
#define DENY_LIST(...)                                                                             \
	(&(const struct syscall_filter){ false, LISTS(calls_denied_to_programs, __VA_ARGS__) })

const struct role role_vsock = {
	.filter = ALLOW_LIST(calls_for_vhost, calls_for_no_files),
	.threads_max = 1,
	.data_max_bytes = 4 * GIB,
};

const struct role role_terminal = {
	.filter = ALLOW_LIST(calls_for_no_files),
	.threads_max = 1,
	.data_max_bytes = 256 * MIB,
};

const struct role role_shares = {
	.filter = ALLOW_LIST(calls_for_vhost, calls_for_reading, calls_for_walking),
	.threads_max = 1,
	.data_max_bytes = 4 * GIB,
};

const struct role role_egress = {
	.network = true,
	.filter = ALLOW_LIST(calls_for_reading, calls_for_network),
	.threads_max = 64,
	.data_max_bytes = 4 * GIB,
};

/* libcurl starts a thread for each lookup, and their stacks count as data. */
const struct role role_broker = {
	.network = true,
	.filter = ALLOW_LIST(calls_for_reading, calls_for_network, calls_for_broker_setup),
	.threads_max = 512,
	.data_max_bytes = 8 * GIB,
};

/* A pick holds whole files in memory, so what it may allocate follows from the limits on a push. */
const struct role role_reader = {
	.filter = ALLOW_LIST(calls_for_reading, calls_for_libgit2),
	.threads_max = 1,
};

/* git starts a thread for each core. What it may allocate follows from the limits on a push. */
const struct role role_git = {
	.runs_programs = true,
	.filter = DENY_LIST(calls_denied_to_git),
	.threads_max = 1024,
};

/* Once it has started, QEMU adds a filter of its own, which also denies new processes. */
const struct role role_qemu = {
	.runs_programs = true,
	.filter = DENY_LIST(calls_denied_to_qemu),
	.threads_max = 1024,
};
