/* Answers, on standard output, and questions, on standard error. */
#pragma once

#include <jansson.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

/* Prints a value, as ASCII, and releases it. */
void output_json(json_t *value);
/* Appends what that would print. */
void output_format_json(json_t *value, struct buf *out);

/* Prints cells, escaped, in aligned rows of the given number of columns. */
void output_table(const struct strv *cells, size_t columns);

/* Puts a question on standard error, and returns whether the next line of input is a yes. */
bool output_confirm(const char *question);
