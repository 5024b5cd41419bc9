/* Prose that is not vmrun's, set off so that no line of it can pass for one of vmrun's own. */
#pragma once

#include "vmrun/review/draft/render.h"

/*
 * The most in a row; fewer on a narrow terminal, which would go on with a longer row at its left
 * edge, where the bar is missing.
 */
#define QUOTE_COLUMNS 74

/*
 * Appends text, escaped and wrapped, with each row behind a bar. After rows_max rows it says how
 * many are left. Returns the number that it showed.
 */
size_t quote_text(struct page *page, const char *text, size_t rows_max);

/* Whether one row of the page's terminal holds the line. With no terminal it does. */
bool quote_fits(const struct page *page, const char *line);
/* Ends a row, of which some columns are used, with what fits of line, and quotes the remainder. */
void quote_rest_of_row(struct page *page, size_t used, const char *line);
