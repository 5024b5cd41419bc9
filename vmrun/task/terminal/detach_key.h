/*
 * Finds the detach key in what the user types: Ctrl-] and then d. Ctrl-] twice passes one on, and
 * Ctrl-] with any other key passes both. Keys may come as plain bytes, in the kitty keyboard
 * protocol or as xterm's modifyOtherKeys. Does no I/O, and needs no timer.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

#define DETACH_KEY_NAME "Ctrl-] then d"
#define DETACH_KEY_HELP                                                                            \
	"On a terminal, " DETACH_KEY_NAME " detaches and leaves the task running.\n"               \
	"Ctrl-] twice sends one Ctrl-].\n"

#define DETACH_KEY_SEQUENCE_MAX 64

/* A zeroed struct is ready for use. */
struct key_scanner {
	char sequence[DETACH_KEY_SEQUENCE_MAX]; /* an unfinished escape sequence */
	size_t len;
	size_t passed; /* how much of it has been passed on */

	bool armed;                             /* the last key was Ctrl-] */
	char held[2 * DETACH_KEY_SEQUENCE_MAX]; /* its press and release, unless passed on */
	size_t held_len;
	bool pasting;
};

/* The most that detach_key_scan() appends beyond the length of its input. */
#define DETACH_KEY_HELD_MAX (3 * (size_t)DETACH_KEY_SEQUENCE_MAX)

/*
 * Takes the bytes of one read, and appends the bytes meant for the program to out. At the detach
 * key it returns true and drops the rest. ESC and ESC [ are keys too, so they are never held for
 * the next read. If they turn out to have begun a Ctrl-], it still counts, but the program gets it
 * as well.
 */
bool detach_key_scan(struct key_scanner *keys, const char *data, size_t len, struct buf *out);
