/* The IPv4 range from which a guest takes its own address, and makes up one for each name. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/* Set aside for benchmarks by RFC 2544, so no server on the internet is in it. */
#define NAME_RANGE_DEFAULT "198.18.0.0/16"
#define NAME_RANGE_PREFIX_MIN 16
#define NAME_RANGE_PREFIX_MAX 24

struct name_range {
	uint32_t first; /* in host byte order */
	uint32_t size;
};

/* Parses "ADDRESS/PREFIX". */
int name_range_parse(const char *text, struct name_range *out, struct err *err);
