/* Chooses the folder that a command starts in. */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

/*
 * The folder for a GUEST_RUN, which the caller frees. The task's subfolder is made if the clone
 * lacks it. If that fails, this says so on the descriptor errors and chooses repo, so that the task
 * can still be resumed. With no repo either, it chooses the home folder.
 */
char *workdir_choose(const struct msg *request, const struct user *user, const char *repo,
		     int errors);
