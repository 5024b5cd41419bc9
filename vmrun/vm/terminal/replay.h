/* A session's recent output, for someone who joins it late. Trusts none of it. */
#pragma once

#include "vmrun/vm/terminal/interpreter.h"

/* In encoded bytes. At this size the older half is dropped. */
#define REPLAY_MAX (256 << 10)

/* A zeroed struct is empty, and is for a session on pipes. */
struct replay {
	bool terminal; /* set it before the first output */
	struct buf messages;

	bool dropped;                   /* older output has been dropped */
	struct interpreter interpreter; /* tracks the modes that dropped output set */
};

/* Takes a SESSION_STDOUT or SESSION_STDERR. */
void replay_record(struct replay *replay, const struct msg *output);

/*
 * Appends the kept output as encoded messages, from the start of a line if one is near. For a
 * terminal they also set the modes in force, hold no query for it to answer, and leave it ready for
 * the next output.
 */
int replay_play(struct replay *replay, struct buf *out, struct err *err);

void replay_free(struct replay *replay);
