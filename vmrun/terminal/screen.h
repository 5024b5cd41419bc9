/* Keeps track of what a guest's output does to the user's terminal, and puts it back. */
#pragma once

#include "vmrun/terminal/modes.h"

struct screen {
	bool is_terminal[3]; /* by standard stream */
	int fd;              /* the last of those that was written to, or -1 */
	struct vt_parser parser;
	struct modes modes;
};

void screen_init(struct screen *screen);

/* Takes note of bytes that have been written to standard output or error. */
void screen_note(struct screen *screen, int fd, const void *data, size_t len);

/* Undoes what is set and, if asked, ends an unfinished line. Gives up on a stuck terminal. */
void screen_restore(struct screen *screen, bool end_line);
