/*
 * Rewrites a repository's config file for the guest. It keeps only the keys that git needs to read
 * the repository, and strips users, passwords and queries from URLs. Comments are dropped, and so
 * is everything after a syntax error. No I/O.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

#define GIT_CONFIG_BYTES_MAX (1 << 20)

/* Unless keeps_worktree, core.bare and core.worktree are dropped too. */
void git_config_scrub(const char *text, bool keeps_worktree, struct buf *out);

/* Puts a key's last value in out, with escapes as written. Returns false at a syntax error. */
bool git_config_get(const char *text, const char *section, const char *name, struct buf *out);
