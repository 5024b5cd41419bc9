/* FNV-1a, to notice that a text has changed. It is no defence against whoever chose the text. */
#pragma once

#include <stdint.h>

#define TEXT_HASH_START UINT64_C(0xcbf29ce484222325)

/* Adds text to a hash. The result is never 0. */
static inline uint64_t text_hash(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash ?: 1;
}
