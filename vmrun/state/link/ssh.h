/*
 * Runs `vmrun serve` on another machine, through the user's ssh and its settings.
 *
 * Only the first request logs in. It leaves a *master*: an ssh in the background, whose connection
 * later requests share. The master is vmrun's own, because the user's may forward their agent.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "vmrun/state/store/places.h"

/* The destination of a cluster whose login node is this machine. It needs no ssh. */
#define SSH_THIS_MACHINE "local"

/* ssh's status when it fails itself. */
#define SSH_FAILED 255

struct ssh {
	const char *destination;
	char *dir;    /* STATE/machines */
	char *socket; /* the master's, named from dir: the whole path may be too long for a socket
		       */
	bool may_ask; /* the login may ask on the terminal, as for a passphrase */
};

/* Fails unless ssh would take the text for a destination, and no shell for a command. */
int ssh_check_destination(const char *destination, struct err *err);

/* Borrows destination. */
int ssh_init(struct ssh *ssh, const struct places *places, const char *destination,
	     struct err *err);

/* The path of a file of this destination's, beside the socket. The caller frees it. */
char *ssh_path(const struct ssh *ssh, const char *suffix);

bool ssh_has_master(const struct ssh *ssh);

/*
 * Returns at once, with a process that logs in if need be, and then has stream as the standard
 * input and output of `vmrun serve`. What ssh and the other machine complain of goes to errors.
 */
pid_t ssh_start(const struct ssh *ssh, int stream, int errors, struct err *err);

/* The master takes no more requests, and ends with the last that it carries. */
void ssh_retire_master(const struct ssh *ssh);

void ssh_free(struct ssh *ssh);
