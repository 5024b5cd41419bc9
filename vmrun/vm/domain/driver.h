/* All use of libvirt: its embedded QEMU driver, with one transient domain. */
#pragma once

#include <sys/types.h>

#include "common/base/err.h"

int driver_open(struct err *err);

/* Starts QEMU with the guest paused, and returns its pid. */
pid_t driver_create(const char *xml, struct err *err);
int driver_resume(struct err *err);

/*
 * Waits until the guest is paused for good, and fails with the reason. It does not notice QEMU's
 * exit: the supervisor does.
 */
int driver_watch(struct err *err);
