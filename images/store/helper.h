/* Runs vmrun-image or vmrun-disk, which write the reason for a failure to a descriptor. */
#pragma once

#include "common/os/spawn.h"

/*
 * The descriptor for the reason follows those in spawn.fds. Returns 0, or fills err and returns the
 * program's spawn_status() or -1.
 */
int helper_run(struct spawn spawn, struct err *err);
