/* The host's QEMU programs. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"
#include "common/sandbox/installed.h"

#define QEMU_PROGRAM "qemu-system-x86_64"
#define QEMU_PACKAGE "qemu-system-x86"

/* Checks that the emulator and qemu-img are installed. */
int qemu_check(struct err *err);

/* Finds the emulator, with all that it needs in a sandbox. */
int qemu_examine(struct installed *out, struct err *err);

/* Pass the result of qemu_examine() to another process, through a file. */
int qemu_write_examined(const char *path, const struct installed *qemu, struct err *err);
int qemu_read_examined(const char *path, struct installed *out, struct err *err);

/*
 * Makes a qcow2 file that starts as a copy of backing. It does not read backing. env has the user's
 * variables, by which qemu-img may find its own files.
 */
int qemu_create_overlay(const char *path, const char *backing, const char *backing_format,
			uint64_t bytes, const struct strv *env, struct err *err);
