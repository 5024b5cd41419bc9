/*
 * The texts that a pick hands to an editor. Editors take settings, and some take code, from the
 * first and last lines of a file, so those are always ours. Does no I/O.
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"
#include "common/base/strv.h"

/* How many comment lines go at each end. Vim looks for modelines in five; Kate and jEdit in ten. */
#define EDITOR_TEXT_MARGIN_LINES 10

/*
 * message may be NULL. The guest named the files, which appear only in comments. A comment is a
 * line that starts with mark.
 */
void editor_text_for_message(const char *message, const char *mark, const char *title,
			     const struct strv *files, struct buf *out);

/* The message in an edited text, without comments, or NULL if it is empty. The caller frees it. */
char *editor_text_read_message(struct cursor text, const char *mark);

/* The same for a note to the agent, in which a line may start with '#'. */
void editor_text_for_note(const char *note, const char *file, struct buf *out);
char *editor_text_read_note(struct cursor text);

/* Any text as git would tidy it for a message, or NULL if it is blank. The caller frees it. */
char *editor_text_tidy(struct cursor text);

/*
 * Puts comments around a hunk's lines, in place of any earlier ones. Fails if the hunk is unsafe
 * even then.
 */
int editor_text_for_hunk(struct cursor lines, struct buf *out, struct err *err);

/* Appends the hunk's lines from an edited text, without comments. */
void editor_text_read_hunk(struct cursor text, struct buf *out);
