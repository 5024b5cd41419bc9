/* Filters a guest's output on its way to the user's terminal, and undoes the modes that it set. */
#pragma once

#include "vmrun/vm/terminal/interpreter.h"

enum screen_use {
	SCREEN_WATCHED,     /* a terminal is filtered, and files and pipes get every byte */
	SCREEN_INTERACTIVE, /* the same, and the guest gets the terminal's input */
	SCREEN_ANYWHERE,    /* all is filtered, since a pipe may end on a terminal */
	SCREEN_RAW,         /* nothing is filtered */
};

struct screen {
	bool is_filtered[3]; /* by standard stream */
	struct interpreter interpreter;

	int fd;             /* the filtered stream last written to, or -1 */
	struct msg unnoted; /* written, but not yet reported to the interpreter */
};

void screen_init(struct screen *screen, enum screen_use use);

/* Filters bytes in place, for fd: standard output or standard error. */
int screen_filter(struct screen *screen, int fd, struct buf *bytes, struct err *err);
/* Records filtered bytes once they are written, so that screen_close() knows what to undo. */
void screen_note(struct screen *screen, int fd, const void *data, size_t len);

/* Undoes the modes and, if asked, ends an unfinished line. Gives up on a stuck terminal. */
void screen_close(struct screen *screen, bool end_line);
