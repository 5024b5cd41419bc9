/*
 * Carries a command's streams, signals and status over one connection. Trusts the host. While the
 * command runs nothing here blocks, so no direction can hold up another.
 */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

/*
 * Carries out a GUEST_RUN: answers MSG_DONE, and returns 0 when the host has hung up. On failure
 * nothing has been sent. The caller must ignore SIGPIPE.
 */
int session_serve(int sock, const struct msg *request, const struct user *user, const char *repo,
		  struct err *err);
