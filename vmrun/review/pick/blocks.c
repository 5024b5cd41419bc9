#include "vmrun/review/pick/blocks.h"

#include "common/base/alloc.h"

#define NO_LINE SIZE_MAX

/* How many ways to read a text as some of the blocks are followed at once. */
#define READINGS_MAX 64

struct lines lines_of(struct cursor bytes)
{
	struct lines lines = { .bytes = bytes.left > 0 ? bytes : cursor_over("", 0) };
	struct cursor rest = bytes;

	while (line_take(&rest).left > 0)
		lines.len++;
	lines.starts = xcalloc(lines.len + 1, sizeof(*lines.starts));
	for (size_t i = 0; i < lines.len; i++)
		lines.starts[i + 1] = lines.starts[i] + line_take(&bytes).left;
	return lines;
}

struct cursor lines_slice(const struct lines *lines, size_t start, size_t end)
{
	return cursor_over(lines->bytes.at + lines->starts[start],
			   lines->starts[end] - lines->starts[start]);
}

void lines_append(struct buf *out, const struct lines *lines, size_t start, size_t end)
{
	struct cursor slice = lines_slice(lines, start, end);

	buf_append(out, slice.at, slice.left);
}

void lines_free(struct lines *lines)
{
	free(lines->starts);
}

static void add_blocks(const struct hunk *hunk, struct block_list *out)
{
	size_t old = hunk->old_start, new = hunk->new_start;

	for (size_t i = 0; i < hunk->len; i++) {
		char origin = hunk->lines[i].origin;

		if (origin != ' ' && (i == 0 || hunk->lines[i - 1].origin == ' '))
			ARRAY_PUSH(out->items, out->len, ((struct block){ old, old, new, new }));
		old += origin != '+';
		new += origin != '-';
		if (origin != ' ' && out->len > 0) {
			out->items[out->len - 1].old_end = old;
			out->items[out->len - 1].new_end = new;
		}
	}
}

int blocks_between(struct cursor old, struct cursor new, struct block_list *out, struct err *err)
{
	AUTO(hunk_list_free) struct hunk_list hunks = { 0 };

	if (hunks_between(old, new, &hunks, err) < 0)
		return -1;
	for (size_t i = 0; i < hunks.len; i++)
		add_blocks(&hunks.items[i], out);
	return 0;
}

void block_list_free(struct block_list *list)
{
	free(list->items);
	*list = (struct block_list){ 0 };
}

/* For each old line and for the end, its number in the new text, or NO_LINE. */
static size_t *match_lines(const struct block_list *blocks, size_t old_len)
{
	size_t *matches = xcalloc(old_len + 1, sizeof(*matches));
	size_t old = 0, new = 0;

	for (size_t i = 0; i < blocks->len; i++) {
		while (old < blocks->items[i].old_start)
			matches[old++] = new ++;
		while (old < blocks->items[i].old_end)
			matches[old++] = NO_LINE;
		new = blocks->items[i].new_end;
	}
	while (old <= old_len)
		matches[old++] = new ++;
	return matches;
}

/* The offsets in text at which the readings so far have arrived. */
struct readings {
	struct cursor text;
	size_t offsets[READINGS_MAX];
	size_t len;
};

static bool has_offset(const struct readings *readings, size_t offset)
{
	for (size_t i = 0; i < readings->len; i++)
		if (readings->offsets[i] == offset)
			return true;
	return false;
}

/* Adds to next each reading that goes on with piece. */
static void read_on(const struct readings *readings, struct cursor piece, struct readings *next)
{
	for (size_t i = 0; i < readings->len && next->len < READINGS_MAX; i++) {
		size_t start = readings->offsets[i], end = start + piece.left;

		if (end <= readings->text.left && !has_offset(next, end) &&
		    memcmp(readings->text.at + start, piece.at, piece.left) == 0)
			next->offsets[next->len++] = end;
	}
}

/* Some lines of the old text, and the blocks that theirs has within them. */
struct region {
	const struct lines *old;
	const struct lines *theirs;
	size_t start;
	size_t end;
	struct block_list blocks;
};

/*
 * Whether text is the region with some of its blocks applied. A diff could not tell for sure: where
 * lines repeat, it may draw the same change in another place.
 */
static bool is_some_of(const struct region *region, struct cursor text)
{
	struct readings readings = { text, { 0 }, 1 }, last = { .text = text };
	size_t at = region->start;

	for (size_t i = 0; i < region->blocks.len && readings.len > 0; i++) {
		const struct block *block = &region->blocks.items[i];
		struct readings before = { .text = text };

		read_on(&readings, lines_slice(region->old, at, block->old_start), &before);
		readings.len = 0;
		read_on(&before, lines_slice(region->old, block->old_start, block->old_end),
			&readings);
		read_on(&before, lines_slice(region->theirs, block->new_start, block->new_end),
			&readings);
		at = block->old_end;
	}
	read_on(&readings, lines_slice(region->old, at, region->end), &last);
	return has_offset(&last, text.left);
}

/* Cuts whole at the lines on whose place all three diffs agree, and judges each region alone. */
static int apply_by_region(const struct region *whole, const struct lines *ours, struct buf *out,
			   struct err *err)
{
	const struct lines *old = whole->old;
	AUTO(block_list_free) struct block_list our_blocks = { 0 };
	AUTO(block_list_free) struct block_list cross_blocks = { 0 };
	AUTO_FREE size_t *in_theirs = match_lines(&whole->blocks, old->len);
	AUTO_FREE size_t *in_ours = NULL;
	AUTO_FREE size_t *across = NULL;
	struct region region = *whole;
	size_t our_start = 0, next_block = 0;

	if (blocks_between(old->bytes, ours->bytes, &our_blocks, err) < 0 ||
	    blocks_between(ours->bytes, whole->theirs->bytes, &cross_blocks, err) < 0)
		return -1;
	in_ours = match_lines(&our_blocks, old->len);
	across = match_lines(&cross_blocks, ours->len);
	for (size_t line = 0; line <= old->len; line++) {
		if (in_ours[line] == NO_LINE || in_theirs[line] == NO_LINE ||
		    across[in_ours[line]] != in_theirs[line])
			continue;
		region.end = line;
		region.blocks = (struct block_list){ whole->blocks.items + next_block, 0 };
		for (; next_block < whole->blocks.len &&
		       whole->blocks.items[next_block].old_start <= line;
		     next_block++)
			region.blocks.len++;
		if (region.blocks.len > 0 &&
		    is_some_of(&region, lines_slice(ours, our_start, in_ours[line])))
			lines_append(out, ours, our_start, in_ours[line]);
		else
			lines_append(out, old, region.start, line);
		lines_append(out, old, line, MIN(line + 1, old->len));
		region.start = line + 1;
		our_start = in_ours[line] + 1;
	}
	return 0;
}

int blocks_apply_shared(struct cursor old, struct cursor ours, struct cursor theirs,
			struct buf *out, struct err *err)
{
	AUTO(lines_free) struct lines old_lines = lines_of(old);
	AUTO(lines_free) struct lines our_lines = lines_of(ours);
	AUTO(lines_free) struct lines their_lines = lines_of(theirs);
	AUTO(block_list_free) struct block_list blocks = { 0 };
	struct region whole = { &old_lines, &their_lines, .end = old_lines.len };

	if (blocks_between(old_lines.bytes, their_lines.bytes, &blocks, err) < 0)
		return -1;
	whole.blocks = blocks;
	if (is_some_of(&whole, our_lines.bytes))
		lines_append(out, &our_lines, 0, our_lines.len);
	else if (blocks.len == 0)
		lines_append(out, &old_lines, 0, old_lines.len);
	else
		return apply_by_region(&whole, &our_lines, out, err);
	return 0;
}
