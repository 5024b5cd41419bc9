/* Types a message into a program's terminal, as a user would paste it and then press Enter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buf.h"

/* A zeroed struct is idle. */
struct paste {
	bool is_bracketed; /* the program has asked for pastes to be marked */
	size_t matched;    /* of the sequence that asks, at the end of its output */

	size_t len; /* of the paste that awaits its Enter, or 0 */
	bool was_unread;
	int64_t check_ms;
};

/* Follows the program's output, to learn how it wants a paste. */
void paste_watch(struct paste *paste, const char *output, size_t len);

/* Appends the keys for text to input. Nothing in text acts as a key of its own. */
void paste_begin(struct paste *paste, const char *text, struct buf *input);

/* When to call paste_finish() next, as a deadline. */
int64_t paste_deadline(const struct paste *paste);

/*
 * Appends the Enter, and returns true, once the program has read the paste and a moment has passed.
 * Programs take an Enter that comes sooner for part of the paste.
 */
bool paste_finish(struct paste *paste, bool is_unread, struct buf *input);
