#include "vmrun/review/pick/patch.h"

#include "common/base/alloc.h"

/* One line to add before old_line, or the removal of old_line. */
struct step {
	size_t old_line;
	size_t rank;
	const struct line *line;
};

static int by_place(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	if (left->old_line != right->old_line)
		return left->old_line < right->old_line ? -1 : 1;
	return (left->rank > right->rank) - (left->rank < right->rank);
}

/*
 * The steps need sorting: two edited parts of a split hunk can both change the context that they
 * share.
 */
static struct step *list_steps(const struct item *items, size_t len, int commit, size_t *count)
{
	struct step *steps;
	size_t lines = 1;

	for (size_t i = 0; i < len; i++)
		lines += items[i].hunk.len;
	steps = xcalloc(lines, sizeof(*steps));
	*count = 0;
	for (const struct item *item = items; item < items + len; item++) {
		size_t old_line = item->hunk.old_start;

		for (size_t i = 0; item_is_in(item, commit) && i < item->hunk.len; i++) {
			const struct line *line = &item->hunk.lines[i];

			if (line->origin != ' ') {
				steps[*count] = (struct step){ old_line, *count, line };
				++*count;
			}
			old_line += line->origin != '+';
		}
	}
	qsort(steps, *count, sizeof(*steps), by_place);
	return steps;
}

/*
 * After an edit, a line with no newline may no longer be the last. It then gets the next line's
 * ending.
 */
static void put_line(struct buf *out, struct cursor line)
{
	if (line.left == 0)
		return;
	if (out->len > 0 && out->data[out->len - 1] != '\n')
		buf_puts(out, memmem(line.at, line.left, "\r\n", 2) ? "\r\n" : "\n");
	buf_append(out, line.at, line.left);
}

void patch_apply(struct cursor old, const struct item *items, size_t len, int commit,
		 struct buf *out)
{
	size_t count, next = 0;
	AUTO_FREE struct step *steps = list_steps(items, len, commit, &count);

	for (size_t number = 0; next < count || old.left > 0; number++) {
		struct cursor line = line_take(&old);
		bool removed = false;

		for (; next < count && steps[next].old_line == number; next++) {
			if (steps[next].line->origin == '+')
				put_line(out, steps[next].line->text);
			else
				removed = true;
		}
		if (!removed)
			put_line(out, line);
	}
}
