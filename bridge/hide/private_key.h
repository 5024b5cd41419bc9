/* Recognises a private key by its content, whatever the file is called. */
#pragma once

#include "common/base/cursor.h"

/* Only so much of a file's start is searched. */
#define PRIVATE_KEY_SEARCH_BYTES (64 << 10)

/* If the start of a file holds a key, returns the name of its format; otherwise NULL. No I/O. */
const char *private_key_find(struct cursor start);

/* The same for an open file. A file that cannot be read counts as holding no key. */
const char *private_key_find_in_file(int fd);
