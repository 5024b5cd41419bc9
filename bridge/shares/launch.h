/*
 * How to start the shares worker: `vmrun-shares ROOT [GLOB...]`. It serves the folder ROOT, and the
 * mounts that come and go beneath it, as one read-only virtio-fs device. For those to reach it,
 * ROOT must be a shared mount. What a GLOB matches in a share, ROOT/shares/NAME, is hidden. It
 * exits 0 when QEMU hangs up; otherwise it says why, and exits 1.
 */
#pragma once

#define SHARES_PROGRAM "vmrun-shares"

/* A listening Unix socket, to which QEMU connects. */
#define SHARES_LISTENER_FD 3
