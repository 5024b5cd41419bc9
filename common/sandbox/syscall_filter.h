/* Builds and loads a sandbox's seccomp filter. The rules are in syscall_lists.c. */
#pragma once

#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>

#include "common/base/err.h"

/* The exit status of a process that made a call outside its allow-list. It names the call first. */
#define SYSCALL_DENIED_STATUS (128 + SIGSYS)

#define RULE_CONDITIONS_MAX 3
/* In a condition, stands for the id of the process that loads the filter. */
#define RULE_OWN_PID UINT64_MAX

/* A list of these ends with a zeroed one. */
struct call_rule {
	uint32_t action; /* SCMP_ACT_* */
	int call;
	struct scmp_arg_cmp when[RULE_CONDITIONS_MAX]; /* all must hold; the rest are zeroed */
};

struct syscall_filter {
	/* Whether a call that no rule covers ends the process. Otherwise it is allowed. */
	bool is_allow_list;
	const struct call_rule *const *lists; /* ends with NULL */
};

/* Says how to get seccomp filters if the kernel has none. */
int syscall_filter_check(struct err *err);

/* With an allow-list, this installs a handler for SIGSYS. */
int syscall_filter_apply(const struct syscall_filter *filter, struct err *err);
