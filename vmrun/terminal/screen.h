/* Stands between a guest's output and the user's terminal: filters it, and undoes what it set. */
#pragma once

#include "vmrun/terminal/filter.h"
#include "vmrun/terminal/modes.h"

struct screen {
	/* By standard stream. With a filter each, no sequence can be spread over the two. */
	bool is_terminal[3];
	struct filter filters[3];

	/* What has been written. */
	int fd; /* the last terminal, or -1 */
	struct vt_parser parser;
	struct modes modes;
};

/* interactive says that the guest gets the terminal's input. */
void screen_init(struct screen *screen, bool interactive);

/* If standard output or error is a terminal, replaces bytes for it with what it may be sent. */
void screen_filter(struct screen *screen, int fd, struct buf *bytes);
/* Takes note of those bytes as they are written. */
void screen_note(struct screen *screen, int fd, const void *data, size_t len);

/* Undoes what is set and, if asked, ends an unfinished line. Gives up on a stuck terminal. */
void screen_restore(struct screen *screen, bool end_line);
