/*
 * What the ssh that started this process is going to do. ssh itself says so, with -G and the same
 * arguments, so every file, Match block and option counts as it does for the connection.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

#define SSH_CLIENT_TIMEOUT_MS 60000

struct ssh_client {
	struct strv args;     /* after the program's name */
	struct strv settings; /* "keyword value", with the keyword in lower case */

	/*
	 * It has a RemoteForward, and its command line asks for none. The settings are as they are
	 * after clearing, so a wrong guess here lets nothing through.
	 */
	bool clears_forwards;
};

/* Fails unless our parent is OpenSSH's ssh. */
int ssh_client_check_parent(struct err *err);

int ssh_client_read(struct ssh_client *out, struct err *err);

/* The setting's first value, or NULL. keyword is in lower case. */
const char *ssh_client_setting(const struct ssh_client *client, const char *keyword);

/*
 * The ssh that we ask meets our `Match exec` too. Under that one, this returns true, and sets what
 * the answer is to be.
 */
bool ssh_client_is_being_asked(bool *clears_forwards);

/* Opens ssh's standard error, or returns -1. */
int ssh_client_open_stderr(void);

void ssh_client_free(struct ssh_client *client);
