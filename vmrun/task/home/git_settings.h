/* The user's git settings, less what holds a login or would break a commit or push in a guest. */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"

/* Whether the file at path, which holds text, is one of git's settings. */
bool git_settings_are_in(const char *path, const struct buf *text);

/* Rewrites text, and adds the kinds of setting that it left out to dropped. */
int git_settings_filter(struct buf *text, struct strv *dropped, struct err *err);
