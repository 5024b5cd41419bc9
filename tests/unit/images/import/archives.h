/* Tar archives in memory. */
#pragma once

#include "common/base/strv.h"
#include "images/import/tar.h"

/*
 * Each member is "NAME/" for a folder, "NAME=CONTENT" for a file, "NAME>TARGET" for a symlink or
 * "NAME&TARGET" for a hard link. All have the mode 04751, the owner 33 and an attribute.
 */
struct span archive_of(const char *const *members);

/* Has the one member "a=1", which claims the device and inode numbers of the file fd. */
struct span archive_posing_as(int fd);

struct span span_of(const void *data, size_t len);

/* The members in that notation, with spaces between them. The caller frees it. */
char *archive_listing(struct span archive);
