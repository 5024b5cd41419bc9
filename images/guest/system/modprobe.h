/* Loads kernel modules without modprobe: a boot has no time for it, and an image may lack it. */
#pragma once

#include "common/base/err.h"

/* The path of a file in the running kernel's folder of modules. The caller frees it. */
char *modprobe_path(const char *file);

/* It is no failure if the module is loaded already. */
int modprobe_load_file(const char *path, struct err *err);

/* Loads the modules of this name or alias from the root disk, after those that they need. */
int modprobe_load(const char *name, struct err *err);

/* If the image has no modprobe, has the kernel run this program when it needs a module. */
int modprobe_stand_in(struct err *err);
