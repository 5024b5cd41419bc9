/* The initramfs of one boot: the image's modules, and this vmrun's guest program as /init. */
#pragma once

#include "common/base/err.h"

int initramfs_join(const char *path, const char *modules, const char *init, struct err *err);
