/* A session's recent output, for someone who joins it late. Trusts none of it, and does no I/O. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/terminal/modes.h"

/* In encoded bytes. On reaching this, the older half goes. */
#define REPLAY_MAX (256 << 10)

/* A zeroed struct is an empty one, for a session with pipes. */
struct replay {
	bool terminal; /* set it before the first output */
	struct buf messages;

	/* What became of the output before those. */
	bool dropped;
	struct vt_parser parser;
	struct modes modes;
};

/* Takes a SESSION_STDOUT or SESSION_STDERR. */
void replay_record(struct replay *replay, const struct msg *output);

/*
 * Appends encoded messages of those types, from the start of a line if there is one near. For a
 * terminal they set the modes in force, ask it nothing, and leave it ready for the next output.
 */
void replay_play(const struct replay *replay, struct buf *out);

void replay_free(struct replay *replay);
