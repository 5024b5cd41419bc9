/* Takes in the disk of a VM that died. Trusts nothing on it. */
#pragma once

#include "common/base/err.h"

/* Mounts it on CRASHED_ROOT_DIR, and puts its home and temporary folders in the place of ours. */
int rescue_mount(struct err *err);
