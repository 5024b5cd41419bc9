/* SHA-256, for naming a thing by its content. */
#pragma once

#include <stddef.h>

#define DIGEST_HEX_LEN 64

/* Writes the first hex_len digits of the hash, an even number up to DIGEST_HEX_LEN, and a NUL. */
void digest_hex(const void *data, size_t len, char *hex, size_t hex_len);
