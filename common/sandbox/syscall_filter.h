/* The seccomp wall. calls.c has the rules. */
#pragma once

#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>

#include "common/base/err.h"

/* How a process exits once it has named, on standard error, a call that its allow-list lacks. */
#define FILTER_DENIED_STATUS (128 + SIGSYS)

#define RULE_CONDITIONS_MAX 3
/* In a condition, stands for the id of the process that raises the filter. */
#define RULE_OWN_PID UINT64_MAX

/* A list of these ends with a zeroed one. */
struct call_rule {
	uint32_t action; /* SCMP_ACT_* */
	int call;
	struct scmp_arg_cmp when[RULE_CONDITIONS_MAX]; /* all must hold; the rest are zeroed */
};

struct filter {
	/* Whether a call that no rule covers ends the process. Otherwise it is allowed. */
	bool is_allow_list;
	const struct call_rule *const *lists; /* ends with NULL */
};

/* Says how to get seccomp filters if the kernel has none. */
int filter_check(struct err *err);

/* An allow-list takes over SIGSYS. */
int filter_raise(const struct filter *filter, struct err *err);
