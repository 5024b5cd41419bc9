/* Types a message into a program's terminal, as a user would paste it and then press Enter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buf.h"

/* A zeroed struct is idle. */
struct paste {
	bool is_bracketed; /* the program has asked for pastes to be marked */
	size_t matched;    /* of the sequence that asks, at the end of its output */

	char *held;      /* text that has yet to be typed */
	int64_t hold_ms; /* until when it waits for is_bracketed */
	size_t len;      /* of the keys that await their Enter, or 0 */
	int64_t busy_ms; /* until when that Enter waits for the guest to be idle */
	bool was_unread;
	int64_t step_ms;
};

/* Follows the program's output, to learn how it wants a paste. */
void paste_watch(struct paste *paste, const char *output, size_t len);

/*
 * Takes a copy of text, of which nothing will act as a key of its own. With awaits_brackets, a
 * program that has not asked for those is still starting, and would lose what is typed.
 */
void paste_begin(struct paste *paste, const char *text, bool awaits_brackets);

/* When to call paste_step() next, as a deadline. */
int64_t paste_deadline(const struct paste *paste);

/*
 * Whether the program may still be at work on a paste that it has read, going by loadavg, which is
 * the path of /proc/loadavg. On a slow machine that takes seconds.
 */
bool paste_is_settling(const struct paste *paste, const char *loadavg);

/*
 * Appends the keys that are due to input. is_queued says that earlier ones have not yet reached the
 * terminal, or are settling. Returns true with the Enter.
 */
bool paste_step(struct paste *paste, int terminal, bool is_queued, struct buf *input);

void paste_free(struct paste *paste);
