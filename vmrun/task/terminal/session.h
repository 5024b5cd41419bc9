/* Connects our standard streams and signals to a session. Trusts nothing that comes from it. */
#pragma once

#include "common/wire/msg.h"

enum session_mode {
	SESSION_ON_PIPES,   /* byte-exact streams; SIGINT, SIGQUIT and SIGTERM are passed on */
	SESSION_WATCH_ONLY, /* output only; a signal detaches */

	/* In the rest our terminal is in raw mode, and a signal detaches. */
	SESSION_ON_TERMINAL,      /* the detach key detaches too */
	SESSION_BACK_ON_TERMINAL, /* the same, and the program is first asked to redraw */
	SESSION_TIED_TO_TERMINAL, /* every key is the program's */
};

struct session_end {
	enum {
		SESSION_EXITED,
		SESSION_DETACHED,
		SESSION_INTERRUPTED, /* by a message that is no part of a session */
	} kind;
	int status;       /* the command's; if detached, 0 or 128 plus the signal that did it */
	bool output_lost; /* its reader went away before the end */
	struct msg last;  /* if interrupted; the caller frees it */
};

/*
 * Relays until the session ends, and reads no message after that. err->code is EPIPE if the stream
 * closed first. However it ends, our terminal is left as it was found.
 */
int session_relay(int stream, enum session_mode mode, struct session_end *end, struct err *err);
