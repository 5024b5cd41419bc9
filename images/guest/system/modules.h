/* The kernel modules that the guest program loads. */
#pragma once

#include "common/base/err.h"

/* Those in the initramfs, without which there is no disk, share or vsock. */
int modules_load_early(struct err *err);

/*
 * The driver that hands free memory back to the host. It is on the root disk, since no boot should
 * wait for it. Loading it again does no harm.
 */
int modules_load_balloon(struct err *err);
