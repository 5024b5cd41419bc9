/*
 * Writes a repository's settings anew, with only the keys that git needs to read it, and with URLs
 * that name no user, password or query. Comments go, and so does all after a fault. No I/O.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

#define GIT_CONFIG_BYTES_MAX (1 << 20)

/* Without keeps_worktree it also drops core.bare and core.worktree, for a folder seen elsewhere. */
void git_config_scrub(const char *text, bool keeps_worktree, struct buf *out);

/* Leaves a key's last value in out, with escapes as written. Returns false if text has a fault. */
bool git_config_get(const char *text, const char *section, const char *name, struct buf *out);
