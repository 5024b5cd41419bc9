/* Takes the ELF kernel out of a bzImage, so that no guest spends its boot on decompressing it. */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"

/* Appends the ELF kernel in bzimage to elf. */
int kernel_unpack(struct cursor bzimage, struct buf *elf, struct err *err);

/* The same, from one file to another. */
int kernel_extract(const char *bzimage_path, const char *elf_path, struct err *err);
