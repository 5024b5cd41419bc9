/* What an agent is asked to do, as text that can be one word of its command. */
#pragma once

#include "common/base/err.h"

/* Linux takes no single argument of 128 KiB or more. */
#define PROMPT_BYTES_MAX (120 << 10)

/* Checks text, and gives it plain line ends and no byte order mark. The caller frees the result. */
char *prompt_from_text(const char *text, struct err *err);

/* The same for a file's content. "-" is standard input. */
char *prompt_from_file(const char *path, struct err *err);
