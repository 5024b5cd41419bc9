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
};

int ssh_client_read(struct ssh_client *out, struct err *err);

/*
 * For a `Match exec`: whether that ssh has a RemoteForward, and its command line asks for none. A
 * wrong answer does no harm, since ssh_settings_check() sees the result.
 */
bool ssh_client_inherits_remote_forward(void);

void ssh_client_free(struct ssh_client *client);
