/* An image's initramfs: a console, and the modules that the guest needs to reach its devices. */
#pragma once

#include "common/base/err.h"

/* Writes a newc archive to path. modules_dir is a kernel's folder under /lib/modules. */
int initramfs_write(const char *modules_dir, const char *const *wanted, const char *path,
		    struct err *err);
