/* Numbers, sizes and durations as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Returned by value, so that a call can stand among printf's arguments. */
struct short_text {
	char text[24];
};

/* Decimal digits and nothing else. */
bool units_parse_u64(const char *text, uint64_t *out);
/* "512M", "1.5G", "4GiB", "4 gb". Units are powers of 1024, and one is required. */
int units_parse_size(const char *text, uint64_t *bytes, struct err *err);
/* "90s", "1.5h", "1h30m", "2d". A bare number is seconds. */
int units_parse_duration(const char *text, uint64_t *ms, struct err *err);

/* "512B", "1.5M", "20G". */
struct short_text units_size(uint64_t bytes);
/* The largest whole unit: "59s", "5m", "3h", "12d". */
struct short_text units_duration(uint64_t ms);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
