/*
 * Runs the user's git, read-only, in a repository that anyone may have set up. Use it only for
 * commands that read settings or refs, which run no hook, filter or fsmonitor.
 */
#pragma once

#include "common/base/buf.h"

#define GIT_ASK_TIMEOUT_S 10
#define GIT_ASK_BYTES_MAX (64 << 20)

/* Appends git's output to out, and returns its exit status, or -1. */
int git_ask(const char *git_dir, const char *const *args, struct buf *out);
