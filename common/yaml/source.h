/* Turns a file, however an editor saved it, into the one form that the parser sees. */
#pragma once

#include "common/base/buf.h"

/* Fills out with printable UTF-8 that has no byte order mark, and whose lines all end in \n. */
int source_decode(const char *name, const char *data, size_t len, struct buf *out, struct err *err);
