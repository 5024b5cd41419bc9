/*
 * Writes a repository's settings anew, with only the keys that git needs to read it, and with URLs
 * that name no user, password or query. Comments go, and so does all after a fault. No I/O.
 */
#pragma once

#include "common/base/buf.h"

#define GIT_CONFIG_BYTES_MAX (1 << 20)

void git_config_scrub(const char *text, struct buf *out);
