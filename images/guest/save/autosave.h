/* The process that saves every so often, and sleeps for as long as nothing is written. */
#pragma once

#include "common/base/err.h"

#define AUTOSAVE_INTERVAL_MIN_MS 100
#define AUTOSAVE_INTERVAL_MAX_MS (24 * 60 * 60 * 1000)

/* Starts the process, unless it runs already. The process closes sock, the request's connection. */
int autosave_start(int interval_ms, int sock, struct err *err);
