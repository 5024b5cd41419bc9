#include "vmrun/review/display/quote.h"

#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "common/text/units.h"

#define MARGIN "    | "

/* No character before this one is two columns wide. */
#define FIRST_WIDE 0x1100

/* Takes as much of a line as fits in a row, up to a space if there is one. */
static struct cursor take_row(struct cursor *line, size_t room)
{
	size_t len = 0, words_len = 0, columns = 0;
	struct cursor row = { 0 };

	while (len < line->left) {
		uint32_t character = 0;
		size_t step = utf8_decode(line->at + len, line->left - len, &character) ?: 1;

		if (character == ' ')
			words_len = len;
		columns += character < FIRST_WIDE ? 1 : 2;
		if (columns > room)
			break;
		len += step;
	}
	cursor_bytes(line, len < line->left && words_len > 0 ? words_len : len, &row);
	cursor_skip_text(line, " ");
	return row;
}

/* At least a wide character fits, so that every row takes some of its line. */
static size_t room_after(const struct page *page, size_t used)
{
	return page->columns > 0 ? MAX(page->columns, used + 2) - used : SIZE_MAX;
}

bool quote_fits(const struct page *page, const char *line)
{
	AUTO_FREE char *escaped = escape_dup(line, ESCAPE_LINE);
	struct cursor rest = cursor_over(escaped, strlen(escaped));

	return take_row(&rest, room_after(page, 0)).left == strlen(escaped);
}

void quote_rest_of_row(struct page *page, size_t used, const char *line)
{
	AUTO_FREE char *escaped = escape_dup(line, ESCAPE_LINE);
	struct cursor rest = cursor_over(escaped, strlen(escaped));
	struct cursor row = take_row(&rest, room_after(page, used));

	render_line(page, STYLE_PLAIN, "%.*s", (int)row.left, row.at);
	if (rest.left > 0)
		quote_text(page, rest.at, SIZE_MAX);
}

size_t quote_text(struct page *page, const char *text, size_t rows_max)
{
	size_t room = MIN(room_after(page, strlen(MARGIN)), QUOTE_COLUMNS);
	AUTO_FREE char *escaped = escape_dup(text, ESCAPE_BLOCK);
	struct cursor rest = cursor_over(escaped, strlen(escaped)), line;
	size_t rows = 0;

	for (char *tab = strchr(escaped, '\t'); tab; tab = strchr(tab, '\t'))
		*tab = ' ';
	while (cursor_field(&rest, '\n', &line)) {
		do {
			struct cursor row = take_row(&line, room);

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
