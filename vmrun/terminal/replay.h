/* A session's recent output, for someone who joins it late. */
#pragma once

#include "common/wire/msg.h"

struct replay {
	struct buf messages;
};

/* Takes a SESSION_STDOUT or SESSION_STDERR. */
void replay_record(struct replay *replay, const struct msg *output);

/* Appends encoded messages of those types. */
void replay_play(const struct replay *replay, bool terminal, struct buf *out);
