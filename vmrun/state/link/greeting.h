/*
 * The line by which `vmrun serve` makes itself known: "vmrun-link PROTOCOL VERSION". It is text, so
 * that every version can read it, and a shell's start-up files may print other lines before it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buf.h"
#include "common/base/cursor.h"

/* With all that comes before it. */
#define GREETING_BYTES_MAX 65536
#define GREETING_VERSION_MAX 32

/* A zeroed struct has heard nothing. */
struct greeting {
	bool is_complete;
	uint64_t protocol;
	char version[GREETING_VERSION_MAX + 1];
	struct buf banner; /* all that came before it */
	size_t line_start; /* in banner, of the line that has not ended yet */
};

/* The caller frees the result. */
char *greeting_format(const char *version);

/* Takes bytes up to the greeting's end, and no further. Returns false if too many came first. */
bool greeting_read(struct greeting *greeting, struct cursor *in);

/* The first line of the banner that is not blank, in quotes; or NULL. The caller frees it. */
char *greeting_quote_banner(const struct greeting *greeting);

void greeting_free(struct greeting *greeting);
