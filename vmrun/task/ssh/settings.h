/*
 * The settings with which ssh may reach a task. The guest controls its sshd, so only the client can
 * keep anything from it.
 */
#pragma once

#include "common/base/buf.h"
#include "vmrun/task/ssh/client.h"

#define SSH_HOST_SUFFIX ".vmrun"

/*
 * Appends the text for ssh's config file. task is a name, or NULL for every task. vmrun is the
 * words that start this program.
 */
int ssh_settings_write(const char *task, const struct strv *vmrun, struct buf *out,
		       struct err *err);

/* Fails, with each setting at fault and what to do, unless the guest gets nothing of the user's. */
int ssh_settings_check(const struct ssh_client *client, struct err *err);
