/* Applies the host's plan for user-data, and keeps the part of it that every boot repeats. */
#pragma once

#include "common/wire/msg.h"

/* Short of the host's own limit, so that the error can name the step. */
#define USERDATA_FIRST_BOOT_MS (55 * 60 * 1000)
#define USERDATA_LATER_BOOT_MS (5 * 60 * 1000)

/* Stops at the first step that fails. root goes before every path: it is empty, except in tests. */
int userdata_apply(const char *root, const struct msg *plan, int timeout_ms, struct err *err);

/* Tries every step that was kept, and reports the first that failed. */
int userdata_repeat(const char *root, int timeout_ms, struct err *err);
