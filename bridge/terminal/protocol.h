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
	/* Comes first. Fields as in allowlist.h: interactive, ascii_only. Fails with no sandbox. */
	TERMINAL_OPEN = MSG_FIRST_FREE,

	/* Takes output, and answers with what may be shown. Each stream has its own filter. */
	TERMINAL_FILTER_STDOUT,
	TERMINAL_FILTER_STDERR,

	/* Takes bytes that a terminal was sent, and tracks their modes for the next two. */
	TERMINAL_NOTE,

	/* Answers with what undoes those modes. With end_line, it also ends an unfinished line. */
	TERMINAL_UNDO,

	/*
	 * Takes a size_t N, then the output that followed what was noted. The first N bytes of that
	 * only set modes. Answers with what shows the rest on a fresh terminal: see replay.h.
	 */
	TERMINAL_REPLAY,
};
