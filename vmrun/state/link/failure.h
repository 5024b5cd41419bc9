/* Words why no vmrun greeted us from another machine, with the next step. Each returns -1. */
#pragma once

#include "vmrun/state/link/greeting.h"

/* ssh has ended with that status, and errors is what it and the other machine complained of. */
int failure_of_ssh(const char *machine, int status, const struct buf *errors, struct err *err);

int failure_unreachable(const char *machine, const char *why, struct err *err);
int failure_of_banner(const char *machine, const struct greeting *greeting, struct err *err);
int failure_of_protocol(const char *machine, const struct greeting *greeting, struct err *err);
