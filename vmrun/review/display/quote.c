#include "vmrun/review/display/quote.h"

#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "common/text/units.h"

#define MARGIN "    | "

/* No character before this one is two columns wide. */
#define FIRST_WIDE 0x1100

/* Takes as much of a line as fits in a row, up to a space if there is one. */
static struct cursor take_row(struct cursor *line)
{
	size_t len = 0, words_len = 0, columns = 0;
	struct cursor row = { 0 };

	while (len < line->left) {
		uint32_t character = 0;
		size_t step = utf8_decode(line->at + len, line->left - len, &character) ?: 1;

		if (character == ' ')
			words_len = len;
		columns += character < FIRST_WIDE ? 1 : 2;
		if (columns > QUOTE_COLUMNS)
			break;
		len += step;
	}
	cursor_bytes(line, len < line->left && words_len > 0 ? words_len : len, &row);
	cursor_skip_text(line, " ");
	return row;
}

size_t quote_text(struct page *page, const char *text, size_t rows_max)
{
	AUTO_FREE char *escaped = escape_dup(text, ESCAPE_BLOCK);
	struct cursor rest = cursor_over(escaped, strlen(escaped)), line;
	size_t rows = 0;

	for (char *tab = strchr(escaped, '\t'); tab; tab = strchr(tab, '\t'))
		*tab = ' ';
	while (cursor_field(&rest, '\n', &line)) {
		do {
			struct cursor row = take_row(&line);

			if (rows++ >= rows_max)
				continue;
			render_styled(page, STYLE_FAINT, MARGIN);
			render_line(page, STYLE_PLAIN, "%.*s", (int)row.left, row.at);
		} while (line.left > 0);
	}
	if (rows > rows_max)
		render_line(page, STYLE_FAINT, "    (%zu more line%s in --json)", rows - rows_max,
			    plural(rows - rows_max));
	return MIN(rows, rows_max);
}
