/* All use of libvirt: its embedded QEMU driver, with one transient domain. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/base/err.h"

int driver_open(struct err *err);

/* Starts QEMU with the guest paused, and returns its pid. */
pid_t driver_create(const char *xml, struct err *err);

/*
 * Makes the boot disk at least this large. QEMU does it, in its sandbox, because a guest that took
 * QEMU over could have written anything to that file.
 */
int driver_grow_disk(uint64_t bytes, struct err *err);

int driver_resume(struct err *err);

/* Takes a snapshot of the disk alone, into a file that exists. The guest runs on. */
int driver_snapshot(const char *xml, struct err *err);

/*
 * Waits until fd is readable. Fails, with the reason, if the guest is paused for good first. It
 * does not notice QEMU's exit: the supervisor does.
 */
int driver_watch(int fd, struct err *err);
