/* The fields of GUEST_RUN. */
#pragma once

#include "common/wire/msg.h"

/* Checks a list of NAME=VALUE and NAME, the latter for a variable that we have ourselves. */
int run_request_check_env(const struct strv *env, struct err *err);

/* A variable that we lack is left out. With terminal, the command gets one like ours. */
void run_request_fill(struct msg *request, const char *task, const struct strv *command,
		      const struct strv *env, bool terminal);
