/* Runs vmrun-terminal, the sandboxed process that alone parses a guest's escape sequences. */
#pragma once

#include "bridge/terminal/protocol.h"

#define INTERPRETER_TIMEOUT_MS 60000

/* A zeroed struct is ready for use. The process starts at the first request. */
struct interpreter {
	bool interactive, ascii_only; /* for TERMINAL_OPEN */

	enum {
		INTERPRETER_UNUSED,
		INTERPRETER_RUNNING,
		INTERPRETER_GONE
	} state;
	int link, process; /* while it runs; process is a pidfd */
};

/* Appends the answer to out, unless that is NULL. After one failure, every request fails. */
int interpreter_ask(struct interpreter *interpreter, const struct msg *request, struct buf *out,
		    struct err *err);

void interpreter_stop(struct interpreter *interpreter);
