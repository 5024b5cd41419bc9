/*
 * vmrun-terminal reads the escape sequences in a guest's output, in a sandbox with no files and no
 * terminal. Its standard input is a socket, on which it answers each request with MSG_DONE and
 * bytes. It ends when that closes.
 */
#pragma once

#include "common/wire/msg.h"

#define TERMINAL_PROGRAM "vmrun-terminal"

/* Of a request to filter, so that the answer fits in a message. */
#define TERMINAL_FILTER_MAX (64 << 10)

enum {
	/* Comes first. interactive, ascii_only: as in allowed.h. Fails if there is no sandbox. */
	TERMINAL_OPEN = MSG_FIRST_FREE,

	/* Bytes; gives what may be shown. With a filter each, no sequence spans the two streams. */
	TERMINAL_FILTER_STDOUT,
	TERMINAL_FILTER_STDERR,

	/* Bytes that a terminal has been sent. The next two requests go by the modes that they set.
	 */
	TERMINAL_NOTE,

	/* end_line: whether to end an unfinished one. Gives what undoes those modes. */
	TERMINAL_UNDO,

	/*
	 * A size_t, then the bytes that followed those noted, of which that many are not to be
	 * shown. Gives what shows the rest on a fresh terminal, as repeat.h says.
	 */
	TERMINAL_REPEAT,
};
