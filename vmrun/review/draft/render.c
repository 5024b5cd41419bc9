#include "vmrun/review/draft/render.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "common/base/str.h"
#include "common/text/escape.h"
#include "common/text/units.h"

static const char *const colours[] = {
	[STYLE_PLAIN] = NULL,       [STYLE_HEADING] = "\033[1m",  [STYLE_POSITION] = "\033[36m",
	[STYLE_ADDED] = "\033[32m", [STYLE_REMOVED] = "\033[31m", [STYLE_WARNING] = "\033[1;33m",
	[STYLE_FAINT] = "\033[2m",
};

bool render_wants_colour(int fd)
{
	const char *refused = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return isatty(fd) && !(refused && *refused) && !(terminal && str_eq(terminal, "dumb"));
}

size_t render_columns(void)
{
	struct winsize size = { 0 };

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return size.ws_col;
}

static void begin_style(struct page *page, enum style style)
{
	if (page->colour && colours[style])
		buf_puts(&page->text, colours[style]);
}

static void end_style(struct page *page, enum style style)
{
	if (page->colour && colours[style])
		buf_puts(&page->text, "\033[m");
}

static void append_styled(struct page *page, enum style style, const char *fmt, va_list args)
{
	AUTO_FREE char *text = NULL;
	int len = vasprintf(&text, fmt, args);

	if (len < 0)
		abort();
	begin_style(page, style);
	escape_append_counted(&page->text, text, len, ESCAPE_LINE, page->colour);
	end_style(page, style);
}

void render_styled(struct page *page, enum style style, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append_styled(page, style, fmt, args);
	va_end(args);
}

void render_line(struct page *page, enum style style, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append_styled(page, style, fmt, args);
	va_end(args);
	buf_puts(&page->text, "\n");
}

void render_header(struct page *page, const struct change *change)
{
	const struct side *old = &change->old, *new = &change->new;

	render_line(page, STYLE_HEADING, "diff --git a/%s b/%s", old->path ?: new->path,
		    change_path(change));
	if (!old->path) {
		render_line(page, STYLE_HEADING, "new file mode %06o", new->mode);
	} else if (!new->path) {
		render_line(page, STYLE_HEADING, "deleted file mode %06o", old->mode);
	} else if (old->mode != new->mode) {
		render_line(page, STYLE_HEADING, "old mode %06o", old->mode);
		render_line(page, STYLE_HEADING, "new mode %06o", new->mode);
	}
	if (change_is_rename(change)) {
		render_line(page, STYLE_HEADING, "rename from %s", old->path);
		render_line(page, STYLE_HEADING, "rename to %s", new->path);
	}
	if (change_keeps_content(change))
		return;
	render_line(page, STYLE_HEADING, "--- %s%s", old->path ? "a/" : "",
		    old->path ?: "/dev/null");
	render_line(page, STYLE_HEADING, "+++ %s%s", new->path ? "b/" : "",
		    new->path ?: "/dev/null");
}

/* Removes the last byte of text if it equals byte. */
static bool take_last(struct cursor *text, char byte)
{
	if (text->left == 0 || text->at[text->left - 1] != byte)
		return false;
	text->left--;
	return true;
}

/* Leaving carriage returns out would hide a change, unless every line has one. */
static bool is_all_crlf(const struct hunk *hunk)
{
	bool any = false;

	for (size_t i = 0; i < hunk->len; i++) {
		struct cursor text = hunk->lines[i].text;

		if (!take_last(&text, '\n'))
			continue;
		if (!take_last(&text, '\r'))
			return false;
		any = true;
	}
	return any;
}

/* One side's "START,COUNT" for the "@@" line. Lines whose origin is other are not on that side. */
static struct short_text describe_range(const struct hunk *hunk, size_t before, char other)
{
	struct short_text range;
	unsigned count = 0;

	for (size_t i = 0; i < hunk->len; i++)
		count += hunk->lines[i].origin != other;
	snprintf(range.text, sizeof(range.text), count == 1 ? "%u" : "%u,%u",
		 (unsigned)before + (count > 0), count);
	return range;
}

static void render_hunk_line(struct page *page, const struct line *line, bool crlf)
{
	enum style style = line->origin == '+'   ? STYLE_ADDED
			   : line->origin == '-' ? STYLE_REMOVED
						 : STYLE_PLAIN;
	struct cursor text = line->text;
	bool ended = take_last(&text, '\n');
	size_t escapes;

	if (ended && crlf)
		take_last(&text, '\r');
	begin_style(page, style);
	buf_append(&page->text, &line->origin, 1);
	escapes =
		escape_append_counted(&page->text, text.at, text.left, ESCAPE_BLOCK, page->colour);
	end_style(page, style);
	buf_append(&page->text, "\n", 1);
	/* Without colour, nothing else tells an escape from the same text typed out. */
	if (escapes > 0 && !page->colour)
		render_line(page, STYLE_PLAIN, "\\ %zu escaped in the line above", escapes);
	if (!ended)
		render_line(page, STYLE_FAINT, "\\ No newline at end of file");
}

void render_hunk(struct page *page, const struct hunk *hunk)
{
	bool crlf = is_all_crlf(hunk);

	render_styled(page, STYLE_POSITION, "@@ -%s +%s @@%s",
		      describe_range(hunk, hunk->old_start, '+').text,
		      describe_range(hunk, hunk->new_start, '-').text, crlf ? " (CRLF)" : "");
	if (hunk->heading) {
		buf_puts(&page->text, " ");
		escape_append_counted(&page->text, hunk->heading, strlen(hunk->heading),
				      ESCAPE_BLOCK, page->colour);
	}
	buf_puts(&page->text, "\n");
	for (size_t i = 0; i < hunk->len; i++)
		render_hunk_line(page, &hunk->lines[i], crlf);
}

static void render_hunks(struct page *page, const struct hunk_list *hunks)
{
	for (size_t h = 0; h < hunks->len; h++) {
		const struct hunk *hunk = &hunks->items[h];

		for (size_t i = 0; i < hunk->len; i++) {
			page->totals.added += hunk->lines[i].origin == '+';
			page->totals.removed += hunk->lines[i].origin == '-';
		}
		if (!page->count_only)
			render_hunk(page, hunk);
	}
}

static bool is_readable(const struct content *content)
{
	return content->kind == CONTENT_TEXT || content->kind == CONTENT_NONE;
}

static void render_unshown(struct page *page, const char *which, const struct content *content)
{
	if (page->count_only || is_readable(content))
		return;
	if (content->kind == CONTENT_MISSING)
		render_line(page, STYLE_WARNING,
			    "The %s file is not shown: the partial clone lacks it", which);
	else
		render_line(page, STYLE_WARNING, "The %s file is not shown: %s, %s", which,
			    content->kind == CONTENT_BINARY ? "binary" : "too large",
			    units_size(content->size).text);
}

void render_change(struct page *page, const struct change *change,
		   const struct comparison *comparison)
{
	const struct content *old = &comparison->old, *new = &comparison->new;

	if (!page->count_only)
		render_header(page, change);
	page->totals.bytes += old->bytes.left + new->bytes.left;
	page->totals.unshown += !is_readable(old) || !is_readable(new);
	render_unshown(page, "old", old);
	render_unshown(page, "new", new);
	render_hunks(page, &comparison->hunks);
}
