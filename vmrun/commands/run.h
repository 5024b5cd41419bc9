/* The part of `run` that `standby` needs too. */
#pragma once

#include "vmrun/launch/settings.h"

/* Settles the task's accelerator and image, and builds what that image lacks. */
int run_use_host(const struct invocation *call, const struct settings *settings,
		 const struct preset *preset, struct image *image, struct task *task,
		 struct err *err);
