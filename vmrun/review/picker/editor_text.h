/*
 * The texts that a pick hands to an editor. Editors take settings, and some take code, from the
 * first and last lines of a file, so those are always ours. Does no I/O.
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"
#include "common/base/strv.h"

/* Vim looks at five lines at each end; Kate and jEdit look at ten. */
#define SHEET_MARGIN_LINES 10

/* message may be NULL. The guest named the files, which appear only in comments. */
void sheet_for_message(const char *message, const char *title, const struct strv *files,
		       struct buf *out);

/* The message in such a text, less comments, or NULL if there is none. The caller frees it. */
char *sheet_message(struct cursor text);

/* Any text as git would tidy it for a message, or NULL if it is blank. The caller frees it. */
char *sheet_tidy(struct cursor text);

/* Frames a hunk's lines, dropping any earlier frame. Fails if no frame can make them safe. */
int sheet_for_hunk(struct cursor lines, struct buf *out, struct err *err);

/* Appends the lines in such a text, less comments. */
void sheet_hunk(struct cursor text, struct buf *out);
