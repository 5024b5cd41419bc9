/* What removing things has to do with the VMs that stand by. */
#pragma once

#include "vmrun/task/gc/gc.h"

/* Removes the files of those that were killed. */
int standby_sweep(const struct gc *gc, struct err *err);

/* Ends those that stand on the image of that id. They hold nobody's work. */
int standby_release_image(const struct gc *gc, const char *id, struct err *err);
