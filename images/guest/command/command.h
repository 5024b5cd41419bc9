/* The process that a GUEST_RUN starts, with its terminal or its three pipes. */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

struct command {
	/* On a terminal, this is its parent: see terminal_leader.h. */
	pid_t pid;  /* -1 once it has ended, or if it could not be run */
	int status; /* from then on, as a shell gives it */
	int pidfd;

	/* Our ends of its standard streams, which do not block. A terminal has no third. */
	int streams[3];
	/* The terminal's slave end, or -1. Held open, or the master fails when the command closes
	 * it. */
	int terminal;
};

/* clang-format off */
#define COMMAND_INIT { .pid = -1, .pidfd = -1, .streams = { -1, -1, -1 }, .terminal = -1 }
/* clang-format on */

/*
 * Starts the command where workdir_choose() says. A command that cannot be run is no
 * failure: it counts as ended, with the reason on its standard error. Either way, call
 * command_close().
 */
int command_start(struct command *command, const struct msg *request, const struct user *user,
		  const char *repo, struct err *err);

/* Takes the status, once pidfd is readable. */
void command_reap(struct command *command);

/* Signals its process group; on a terminal, the foreground group. */
void command_signal(const struct command *command, int sig);

/* Sets its terminal, if it has one, to the rows and cols of a message. */
void command_resize(const struct command *command, const struct msg *size);
/* Adds rows to its terminal, if it has one, or takes some away. */
void command_add_rows(const struct command *command, int rows);

/* Hangs up on the command, if it still runs, and leaves it to init. Its background jobs go on. */
void command_close(struct command *command);
