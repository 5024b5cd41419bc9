/* Holds back the signals that would end us, so that the terminal can be put right first. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "common/base/err.h"

struct signals {
	int fd; /* readable while a signal is pending */
	sigset_t old_mask;
};

/* clang-format off */
#define SIGNALS_INIT { .fd = -1 }
/* clang-format on */

/* Catches SIGHUP, SIGINT, SIGQUIT and SIGTERM and, if asked, SIGWINCH. */
int signals_catch(struct signals *signals, bool resizes, struct err *err);

/* True if a signal is pending. It stays pending. */
bool signals_interrupted(const struct signals *signals);
/* Takes a pending signal and returns its number, or 0. */
int signals_take(const struct signals *signals);

/* Unblocks the signals. Any that is still pending then has its usual effect. */
void signals_release(struct signals *signals);
