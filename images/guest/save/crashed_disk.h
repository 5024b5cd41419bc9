/* Mounts the disk of a VM that died, in a rescue VM. Trusts nothing on it. */
#pragma once

#include "common/base/err.h"

/* Mounts it on CRASHED_ROOT_DIR, and binds its home and temporary folders over ours. */
int crashed_disk_mount(struct err *err);
