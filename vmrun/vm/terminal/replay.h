/* A session's recent output, for someone who joins it late. Trusts none of it. */
#pragma once

#include "vmrun/vm/terminal/interpreter.h"

/* In encoded bytes. On reaching this, the older half goes. */
#define REPLAY_MAX (256 << 10)

/* A zeroed struct is an empty one, for a session with pipes. */
struct replay {
	bool terminal; /* set it before the first output */
	struct buf messages;

	bool dropped;                   /* there was output before those */
	struct interpreter interpreter; /* knows which modes that set */
};

/* Takes a SESSION_STDOUT or SESSION_STDERR. */
void replay_record(struct replay *replay, const struct msg *output);

/*
 * Appends encoded messages of those types, from the start of a line if there is one near. For a
 * terminal they set the modes in force, ask it nothing, and leave it ready for the next output.
 */
int replay_play(struct replay *replay, struct buf *out, struct err *err);

void replay_free(struct replay *replay);
