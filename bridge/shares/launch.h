/*
 * How to start the shares worker: `vmrun-shares ROOT [WORD...]`. It serves the folder ROOT, and the
 * mounts that come and go beneath it, as one read-only virtio-fs device. For those to reach it,
 * ROOT must be a shared mount. In a share, ROOT/shares/NAME, it hides by the usual rules and by the
 * WORDs: see hide_policy_to_args(). It exits 0 when QEMU hangs up; otherwise it says why, and
 * exits 1.
 */
#pragma once

#define SHARES_PROGRAM "vmrun-shares"

/* A listening Unix socket, to which QEMU connects. */
#define SHARES_LISTENER_FD 3

/* A socket to vmrun-ignores: see bridge/hide/protocol.h. */
#define SHARES_IGNORES_FD 4

/* ROOT/origins/NAME is a symlink that names a share's folder on the host. No guest sees it. */
#define SHARES_ORIGINS "origins"
