/* SHA-256, for naming a thing by its content. */
#pragma once

#include <nettle/sha2.h>
#include <stddef.h>

#define DIGEST_HEX_LEN 64

/* Ends a hash that was made with Nettle's sha256_init() and sha256_update(). */
void digest_finish(struct sha256_ctx *hash, uint8_t digest[SHA256_DIGEST_SIZE]);

/* Writes the first hex_len digits of the hash, an even number up to DIGEST_HEX_LEN, and a NUL. */
void digest_hex(const void *data, size_t len, char *hex, size_t hex_len);
