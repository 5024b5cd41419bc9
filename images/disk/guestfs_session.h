/* A libguestfs handle whose appliance has no network. It runs in the workspace. */
#pragma once

#include <guestfs.h>
#include <stdbool.h>

#include "common/base/cleanup.h"
#include "common/base/err.h"

DEFINE_AUTO(guestfs_h, guestfs_close)

/* Builds the appliance. The caller adds drives, each with its format, and launches it. */
guestfs_h *session_create(bool kvm, struct err *err);
int session_launch(guestfs_h *guestfs, struct err *err);

/* Returns -1, with the first line of libguestfs's error, which may hold a guest's words. */
int session_fail(guestfs_h *guestfs, const char *what, struct err *err);

/* Frees a list that libguestfs returned. */
void session_free_list(char ***list);
