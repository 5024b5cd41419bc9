/* Builds the request that runs a command in the guest, for `run`, `resume` and `exec`. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/task.h"

/* env holds NAME=VALUE, or NAME to pass on the user's value. Fails if such a NAME is not set. */
int run_request_check_env(const struct strv *env, struct err *err);

/* Adds NAME=VALUE to a request for the guest, unless either is NULL. */
void run_request_add_variable(struct msg *request, const char *name, const char *value);

/* Leaves out a NAME that is not set. With terminal, the command gets a terminal like the user's. */
void run_request_fill(struct msg *request, const struct task *task, const struct strv *command,
		      bool terminal);

/* Its two halves: all that the record holds, and the user's own value for each bare NAME in env. */
void run_request_describe(struct msg *request, const struct task *task, const struct strv *command,
			  bool terminal);
void run_request_add_values(struct msg *request, const struct strv *env);
