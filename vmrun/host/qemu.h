/* The host's QEMU programs. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

#define QEMU_PROGRAM "qemu-system-x86_64"
#define QEMU_PACKAGE "qemu-system-x86"

/* Checks that they are installed. */
int qemu_check(struct err *err);

/* Makes a qcow2 file that starts as a copy of backing. It does not read backing. */
int qemu_create_overlay(const char *path, const char *backing, const char *backing_format,
			uint64_t bytes, struct err *err);
