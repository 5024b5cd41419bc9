/* Reads an agent's prompt, as text that can be passed as a single argument. */
#pragma once

#include "common/base/err.h"

/* Linux takes no single argument of 128 KiB or more. */
#define PROMPT_BYTES_MAX (120 << 10)

/*
 * Checks that text is UTF-8, and drops a BOM and the CR of each CRLF. The caller frees the result.
 */
char *prompt_from_text(const char *text, struct err *err);

/* The same for a file's content. "-" is standard input. */
char *prompt_from_file(const char *path, struct err *err);
