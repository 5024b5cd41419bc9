/*
 * The settings with which ssh may reach a task. The guest controls its sshd, so only the client can
 * keep anything from it.
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"

#define SSH_HOST_SUFFIX ".vmrun"

/*
 * Appends the text for ssh's config file. task is a name, or NULL for every task. vmrun is the
 * words that start this program.
 */
int ssh_settings_write(const char *task, const struct strv *vmrun, struct buf *out,
		       struct err *err);

/*
 * Fails, with each setting at fault and what to do, unless the guest gets nothing of the user's.
 * settings are the lines of `ssh -G`, and env is that ssh's environment.
 */
int ssh_settings_check(const struct strv *settings, const char *const *env, struct err *err);
