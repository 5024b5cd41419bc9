#include "vmrun/review/picker/screens.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/text/escape.h"

#define RULE_COLUMNS_MAX 100
#define OVERVIEW_FILES_MAX 12
#define TAB_COLUMNS 8
#define RESET_COLOUR "\033[m"

struct short_text screens_choice_name(int choice)
{
	struct short_text name;

	if (choice > 0)
		snprintf(name.text, sizeof(name.text), "commit %d", choice);
	else if (choice == CHOICE_UNDECIDED)
		strcpy(name.text, "undecided");
	else
		strcpy(name.text, choice == CHOICE_SKIP ? "skipped" : "dropped");
	return name;
}

void screens_error(struct page *page, const struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	strv_split(&lines, err->text, strlen(err->text), '\n');
	for (size_t i = 0; i < lines.len; i++)
		render_line(page, STYLE_WARNING, "%s", lines.items[i]);
}

static void add_rule(struct page *page, const char *title, size_t columns)
{
	AUTO(buf_free) struct buf rule = { 0 };

	buf_printf(&rule, "== %s ", title);
	while (rule.len + 1 < MIN(columns, RULE_COLUMNS_MAX))
		buf_puts(&rule, "=");
	buf_puts(&page->text, "\n");
	render_line(page, STYLE_POSITION, "%s", rule.data);
}

void screens_heading(struct page *page, const struct pick *pick, size_t index, size_t columns)
{
	const struct item *item = &pick->items[index];
	AUTO_FREE char *title = xasprintf("Item %zu of %zu", index + 1, pick->len);
	AUTO_FREE char *what = item_describe(item);
	size_t end = items_file_end(pick, index);
	size_t start = index;

	while (start > 0 && pick->items[start - 1].change == item->change)
		start--;
	add_rule(page, title, columns);
	render_styled(page, STYLE_HEADING, "%s", item_path(item));
	render_styled(page, STYLE_FAINT, "  %s%s", what, item->edit ? ", edited" : "");
	if (end - start > 1)
		render_styled(page, STYLE_FAINT, "  (%zu of %zu in this file)", index - start + 1,
			      end - start);
	if (item->choice != CHOICE_UNDECIDED)
		render_styled(page, STYLE_POSITION, "  [now: %s]",
			      screens_choice_name(item->choice).text);
	buf_puts(&page->text, "\n");
	if (item->finding) {
		AUTO_FREE char *flag = item_describe_flag(item->finding);

		render_line(page, STYLE_WARNING, "Flagged file. Trigger: %s", flag);
	}
	if (item_conflicts(item))
		render_line(page, STYLE_WARNING,
			    "Conflicts: the --onto revision has another change here.");
}

void screens_notes(struct page *page, const struct notes *notes, const struct item *item)
{
	for (const struct note *note = notes->items; note < notes->items + notes->len; note++)
		if (note_covers(note, item))
			render_line(page, STYLE_POSITION, "Your note: %.*s",
				    (int)strcspn(note->text, "\n"), note->text);
}

/* How many bytes of text fit in room. It errs on the short side, since too much would scroll. */
static size_t measure(struct cursor text, struct window_size room)
{
	size_t column = 0;
	size_t row = 0;
	size_t at = 0;

	while (at < text.left && row < room.rows) {
		const char *end =
			text.at[at] == '\033' ? memchr(text.at + at, 'm', text.left - at) : NULL;
		uint32_t character = 0;
		size_t len = utf8_decode(text.at + at, text.left - at, &character) ?: 1;

		if (end) {
			len = end + 1 - (text.at + at);
		} else if (character == '\n') {
			row++;
			column = 0;
		} else {
			size_t width = character == '\t'     ? TAB_COLUMNS - column % TAB_COLUMNS
				       : character >= 0x1100 ? 2
							     : 1;

			if (column + width > room.columns) {
				if (++row == room.rows)
					break;
				column = 0;
			}
			column += width;
		}
		at += len;
	}
	return at;
}

void screens_patch(struct page *page, struct cursor *patch, struct window_size room)
{
	struct cursor rest;
	struct cursor part;
	size_t lines = 0;

	if (!cursor_bytes(patch, measure(*patch, room), &part) || part.left == 0)
		return;
	buf_append(&page->text, part.at, part.left);
	if (part.at[part.left - 1] != '\n')
		buf_puts(&page->text, page->colour ? RESET_COLOUR "\n" : "\n");
	for (rest = *patch; cursor_until(&rest, '\n', &part);)
		lines++;
	if (lines > 0)
		render_line(page, STYLE_WARNING, "... %zu more line%s: press Space to read on",
			    lines, plural(lines));
}

/* Commits first, and then what is left out. */
static const int choices[] = {
	1, 2, 3, 4, 5, 6, 7, 8, 9, CHOICE_SKIP, CHOICE_DROP, CHOICE_UNDECIDED
};

void screens_totals(struct page *page, const struct pick *pick)
{
	AUTO(buf_free) struct buf tally = { 0 };

	for (size_t place = 0; place < ARRAY_LEN(choices); place++) {
		int choice = choices[place];
		size_t count = pick_count(pick, choice);

		if (count > 0)
			buf_printf(&tally, "%s%s: %zu", tally.len > 0 ? " | " : "",
				   screens_choice_name(choice).text, count);
	}
	buf_puts(&page->text, "\n");
	render_line(page, STYLE_FAINT, "%s", buf_str(&tally));
}

static void add_group(struct page *page, const struct pick *pick, int choice)
{
	const char *message = choice > 0 ? pick->messages[choice] : NULL;
	AUTO(strv_free) struct strv files = { 0 };
	size_t count = pick_count(pick, choice);

	if (count == 0)
		return;
	render_styled(page, choice == CHOICE_UNDECIDED ? STYLE_WARNING : STYLE_HEADING,
		      "%s: %zu item%s", screens_choice_name(choice).text, count, plural(count));
	if (message)
		render_styled(page, STYLE_POSITION, "  %.*s", (int)strcspn(message, "\n"), message);
	buf_puts(&page->text, "\n");
	items_by_file(pick, choice, &files);
	for (size_t i = 0; i < MIN(files.len, OVERVIEW_FILES_MAX); i++)
		render_line(page, STYLE_PLAIN, "    %s", files.items[i]);
	if (files.len > OVERVIEW_FILES_MAX)
		render_line(page, STYLE_FAINT, "    and %zu more", files.len - OVERVIEW_FILES_MAX);
}

void screens_overview(struct page *page, const struct pick *pick, size_t columns)
{
	add_rule(page, "Overview", columns);
	for (size_t place = 0; place < ARRAY_LEN(choices); place++)
		add_group(page, pick, choices[place]);
	buf_puts(&page->text, "\n");
}

void screens_help(struct page *page)
{
	buf_puts(&page->text,
		 "\n"
		 "  1-9       put this item in that commit\n"
		 "  Enter, y  put it in the commit last used\n"
		 "  n         skip it: not now\n"
		 "  d         drop it: not wanted\n"
		 "  a         repeat the last choice for this item and the rest of its file\n"
		 "  s         split the hunk at its unchanged lines\n"
		 "  e         edit the hunk\n"
		 "  t         write a note on it, to tell the agent at the end\n"
		 "  Space     read on in a long hunk, or show it again\n"
		 "  b, f      go back or forward one item, changing nothing\n"
		 "  o         go to the overview, where commits are made\n"
		 "  q         quit: your choices are kept, and the same command resumes\n"
		 "\n");
}
