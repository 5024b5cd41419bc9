/*
 * Turns standard input and output, which ssh and srun give as pipes, into one socket. The standard
 * streams then lead nowhere, so nothing that is printed by mistake can enter the protocol.
 */
#pragma once

#include <sys/types.h>

#include "common/base/err.h"

struct streams {
	int socket;
	pid_t copier;
};

/* clang-format off */
#define STREAMS_INIT { .socket = -1 }
/* clang-format on */

int streams_take(struct streams *out, struct err *err);

/* Returns once all that was written to the socket has been passed on. */
void streams_close(struct streams *streams);
