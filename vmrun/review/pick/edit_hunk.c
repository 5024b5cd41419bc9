/* A hunk as text for the user's editor, and back. */
#include "common/base/alloc.h"
#include "vmrun/review/pick/pick.h"

#define EDIT_BYTES_MAX (64 << 20)

/* A line of the hunk as it came back from the editor. */
struct edited {
	struct line line;
	size_t number;
	bool bare; /* it was empty, without even the space of a context line */
};

static bool ends_line(struct cursor text)
{
	return text.left > 0 && text.at[text.left - 1] == '\n';
}

void pick_editable(const struct pick *pick, size_t index, struct buf *out)
{
	const struct hunk *hunk = &pick->items[index].hunk;

	for (size_t i = 0; i < hunk->len; i++) {
		const struct line *line = &hunk->lines[i];

		buf_append(out, &line->origin, 1);
		buf_append(out, line->text.at, line->text.left);
		if (!ends_line(line->text))
			buf_puts(out, "\n\\ No newline at end of file\n");
	}
}

/* Every line of text ends in a newline. Returns how many went into out. */
static ssize_t parse(struct cursor text, struct edited *out, struct err *err)
{
	struct cursor row;
	ssize_t len = 0;

	for (size_t number = 1; cursor_until(&text, '\n', &row); number++) {
		char first = row.at[0];

		if (row.left == 0 || (row.left == 1 && first == '\r')) {
			out[len++] =
				(struct edited){ { ' ', { row.at, row.left + 1 } }, number, true };
		} else if (first == ' ' || first == '-' || first == '+') {
			out[len++] = (struct edited){ { first, { row.at + 1, row.left } },
						      number,
						      false };
		} else if (first == '\\' && len > 0 && ends_line(out[len - 1].line.text)) {
			out[len - 1].line.text.left--;
		} else if (first != '#') {
			err_format(err, 0, "line %zu starts with none of ' ', '-', '+' and '#'",
				   number);
			return err_hint(err, "Put '+' before a line that you add.");
		}
	}
	return len;
}

static bool same_text(struct cursor a, struct cursor b)
{
	return a.left == b.left && memcmp(a.at, b.at, a.left) == 0;
}

static size_t next_old_line(const struct hunk *hunk, size_t from)
{
	while (from < hunk->len && hunk->lines[from].origin == '+')
		from++;
	return from;
}

static int explain_mismatch(struct err *err)
{
	return err_hint(err, "To keep a '-' line, turn its '-' into a space. "
			     "Only '+' lines can be changed, added or deleted.");
}

/* Returns how many of the lines count: an editor may add empty ones at the end. */
static ssize_t check_old_side(const struct hunk *hunk, const struct edited *lines, size_t len,
			      struct err *err)
{
	size_t old = next_old_line(hunk, 0);
	size_t padding = len;
	size_t i;

	while (padding > 0 && lines[padding - 1].bare)
		padding--;
	for (i = 0; i < len && (i < padding || old < hunk->len); i++) {
		if (lines[i].line.origin == '+')
			continue;
		if (old == hunk->len || !same_text(lines[i].line.text, hunk->lines[old].text)) {
			err_format(err, 0, "line %zu is not what the file has there",
				   lines[i].number);
			return explain_mismatch(err);
		}
		old = next_old_line(hunk, old + 1);
	}
	if (old < hunk->len) {
		err_format(err, 0, "lines of the file are missing from the end of the hunk");
		return explain_mismatch(err);
	}
	return (ssize_t)i;
}

/* An edited item owns its lines. Any other borrows them from its file's comparison. */
void item_free_edit(struct item *item)
{
	if (item->edit)
		free(item->hunk.lines);
	free(item->edit);
}

int pick_edit(struct pick *pick, size_t index, const char *text, size_t len, struct err *err)
{
	struct item *item = &pick->items[index];
	AUTO_FREE struct edited *lines = NULL;
	AUTO_FREE char *copy = NULL;
	size_t rows = 1;
	ssize_t count;

	if (item->kind != ITEM_HUNK)
		return err_set(err, "%s is not a hunk of text, so it cannot be edited", item->id);
	if (len > EDIT_BYTES_MAX)
		return err_set(err, "the edited hunk is over %d MiB", EDIT_BYTES_MAX >> 20);
	copy = xcalloc(len + 2, 1);
	for (size_t i = 0; i < len; i++)
		rows += (copy[i] = text[i]) == '\n';
	/* Only the '\' line takes a newline away, not an editor that saves without the last one. */
	if (len > 0 && copy[len - 1] != '\n')
		copy[len++] = '\n';
	lines = xcalloc(rows, sizeof(*lines));
	count = parse(cursor_over(copy, len), lines, err);
	if (count >= 0)
		count = check_old_side(&item->hunk, lines, count, err);
	if (count < 0)
		return -1;
	if (!item->edit)
		item->unedited = item->hunk;
	item_free_edit(item);
	item->edit = take_ptr(&copy);
	item->edit_len = len;
	item->hunk.lines = xcalloc(count + 1, sizeof(struct line));
	item->hunk.len = count;
	for (ssize_t i = 0; i < count; i++)
		item->hunk.lines[i] = lines[i].line;
	return 0;
}
