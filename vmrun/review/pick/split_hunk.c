/* Cuts a hunk at its unchanged lines. Neighbouring parts share the lines between them. */
#include <stdio.h>

#include "common/base/str.h"
#include "vmrun/review/pick/pick.h"

/* Returns where the run of unchanged, or of changed, lines that starts at from ends. */
static size_t skip_run(const struct hunk *hunk, size_t from, bool unchanged)
{
	while (from < hunk->len && (hunk->lines[from].origin == ' ') == unchanged)
		from++;
	return from;
}

static size_t count_parts(const struct item *item)
{
	const struct hunk *hunk = &item->hunk;
	size_t count = 0;

	if (item->kind != ITEM_HUNK || item->edit)
		return 1;
	for (size_t at = skip_run(hunk, 0, true); at < hunk->len; count++)
		at = skip_run(hunk, skip_run(hunk, at, false), true);
	return count;
}

bool pick_can_split(const struct pick *pick, size_t index)
{
	return count_parts(&pick->items[index]) > 1;
}

/* Returns the first part of rest, and leaves rest at the context that ends that part. */
static struct hunk take_part(struct hunk *rest)
{
	size_t changes_end = skip_run(rest, skip_run(rest, 0, true), false);
	struct hunk part = *rest;

	part.len = skip_run(rest, changes_end, true);
	for (size_t i = 0; i < changes_end; i++) {
		rest->old_start += rest->lines[i].origin != '+';
		rest->new_start += rest->lines[i].origin != '-';
	}
	rest->lines += changes_end;
	rest->len -= changes_end;
	return part;
}

size_t pick_split(struct pick *pick, size_t index)
{
	struct item whole = pick->items[index];
	size_t count = count_parts(&whole);
	struct item *parts;

	if (count < 2)
		return 1;
	parts = pick_insert(pick, index, count - 1);
	for (size_t i = 0; i < count; i++) {
		size_t len = strlen(whole.id);

		parts[i] = whole;
		parts[i].hunk = take_part(&whole.hunk);
		snprintf(parts[i].id + len, sizeof(parts[i].id) - len, ".%zu", i + 1);
	}
	return count;
}

ssize_t pick_find(struct pick *pick, const char *id)
{
	for (size_t i = 0; i < pick->len; i++) {
		const char *suffix = str_after(id, pick->items[i].id);
		unsigned long part;
		char *end;

		if (suffix && !suffix[0])
			return (ssize_t)i;
		if (!suffix || suffix[0] != '.' || suffix[1] < '1' || suffix[1] > '9')
			continue;
		part = strtoul(suffix + 1, &end, 10);
		if (*end || !pick_can_split(pick, i) || part > count_parts(&pick->items[i]))
			continue;
		pick_split(pick, i);
		return (ssize_t)(i + part - 1);
	}
	return -1;
}
