/* The initramfs of one boot: the image's modules, and this vmrun's guest program as /init. */
#pragma once

#include "common/base/err.h"

int initramfs_write(const char *path, const char *modules, const char *init, struct err *err);
