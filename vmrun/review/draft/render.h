/* Changes as a person reads them: git's layout, with whatever could deceive escaped. */
#pragma once

#include "common/base/buf.h"
#include "vmrun/review/draft/comparison.h"

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_POSITION,
	STYLE_ADDED,
	STYLE_REMOVED,
	STYLE_WARNING,
	STYLE_FAINT,
};

struct page {
	struct buf text;
	bool colour;
	size_t columns;  /* of the terminal; 0 if there is none */
	bool count_only; /* render_change() adds to the totals, and no text */

	/* Sums over all calls of render_change(). */
	struct page_totals {
		size_t added; /* lines */
		size_t removed;
		size_t unshown; /* files that are binary, too large or missing */
		uint64_t bytes; /* of the files that were compared */
	} totals;
};

/* Whether fd is a terminal that wants colour: NO_COLOR and TERM=dumb say no. */
bool render_wants_colour(int fd);
/* The width of the terminal on standard output or, as in a pipe to a pager, standard error; or 0.
 */
size_t render_columns(void);

/* Appends formatted text, escaped to one line, in a style. */
PRINTF_LIKE(3) void render_styled(struct page *page, enum style style, const char *fmt, ...);
/* Like render_styled(), and ends the line. */
PRINTF_LIKE(3) void render_line(struct page *page, enum style style, const char *fmt, ...);

/* The "diff --git" line, and the lines for modes, renames and paths. */
void render_header(struct page *page, const struct change *change);
void render_hunk(struct page *page, const struct hunk *hunk);

/* The header, and then every hunk, or a line in place of what cannot be shown. */
void render_change(struct page *page, const struct change *change,
		   const struct comparison *comparison);
