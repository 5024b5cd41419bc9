/* The files that an agent's preset brings at each boot. They stay in memory, and belong to root. */
#pragma once

#include "common/wire/msg.h"

/*
 * Writes each boot_file of a GUEST_SETUP below store, and makes its own path a symlink to that,
 * unless something is there already. Only warns of a failure, since the disk may be full.
 */
void boot_files_install(const struct msg *request, const char *store);
