/*
 * The virtio-vsock device: moves packets between the guest's queues and the streams, and passes
 * streams to and from the supervisor. Trusts the supervisor, and neither QEMU nor the guest.
 */
#pragma once

#include <stddef.h>

#include "common/base/err.h"

/* The descriptors that the worker needs besides one for each stream. */
#define WORKER_SPARE_FDS 32
/* The resets that can wait for a buffer. A guest that provokes more and takes none loses them. */
#define WORKER_RESETS_MAX 4096

/* Takes over listener. Returns 0 once QEMU hangs up or the link closes, or -1. */
int worker_run(int listener, int link, size_t streams_max, struct err *err);
