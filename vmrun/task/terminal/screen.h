/* Stands between a guest's output and the user's terminal: filters it, and undoes what it set. */
#pragma once

#include "vmrun/vm/terminal/interpreter.h"

enum screen_use {
	SCREEN_WATCHED,     /* a terminal is filtered, and files and pipes get every byte */
	SCREEN_INTERACTIVE, /* the same, and the guest gets the terminal's input */
	SCREEN_ANYWHERE,    /* all is filtered, since a pipe may end on a terminal */
	SCREEN_RAW,         /* nothing is */
};

struct screen {
	bool is_filtered[3]; /* by standard stream */
	struct interpreter interpreter;

	int fd;             /* the last filtered one that was written to, or -1 */
	struct msg unnoted; /* what was written, and the interpreter has yet to hear of */
};

void screen_init(struct screen *screen, enum screen_use use);

/* Replaces bytes for standard output or error with what that may be sent. */
int screen_filter(struct screen *screen, int fd, struct buf *bytes, struct err *err);
/* Takes note of those bytes as they are written. */
void screen_note(struct screen *screen, int fd, const void *data, size_t len);

/* Undoes what is set and, if asked, ends an unfinished line. Gives up on a stuck terminal. */
void screen_close(struct screen *screen, bool end_line);
