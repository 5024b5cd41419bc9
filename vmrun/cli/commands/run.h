/* The part of `run` that `standby` needs too. */
#pragma once

#include "vmrun/task/launch/configure.h"

/* clang-format off */
#define OPTION_IMAGE \
	{ "image", "IMAGE|FILE", "Boot this image (default), or that of this recipe", 0 }
#define OPTION_CPUS { "cpus", "N", "Give a VM this many CPUs (2; 1 if emulated)", 0 }
#define OPTION_MEMORY { "memory", "SIZE", "Give it this much memory (2G)", 0 }
#define OPTION_DISK { "disk", "SIZE", "Let its disk grow to this size (32G)", 0 }
/* clang-format on */

/* Settles the task's accelerator and image, and builds what that image lacks. */
int run_use_host(const struct invocation *call, const struct settings *settings,
		 const struct preset *preset, struct image *image, struct task *task,
		 struct err *err);
