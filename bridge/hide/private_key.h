/* Tells a file that holds a private key by its content, whatever its name. */
#pragma once

#include "common/base/cursor.h"

/* Only so much of a file's start is searched. */
#define PRIVATE_KEY_SEARCH_BYTES (64 << 10)

/* The name of the format of a key in start, or NULL. No I/O. */
const char *private_key_find(struct cursor start);

/* The same for an open file. One that cannot be read holds none. */
const char *private_key_find_in_file(int fd);
