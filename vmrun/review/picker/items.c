#include "vmrun/review/picker/items.h"

#include "common/base/alloc.h"

const char *item_kind_name(const struct item *item)
{
	static const char *const names[] = {
		[ITEM_HUNK] = "hunk",
		[ITEM_FILE] = "file",
		[ITEM_RENAME] = "rename",
		[ITEM_MODE] = "mode",
	};

	return names[item->kind];
}

const char *item_old_path(const struct item *item)
{
	return change_is_rename(item->change) ? item->change->old.path : NULL;
}

static const char *noun(const struct side *side)
{
	switch (side->mode) {
	case GIT_FILEMODE_BLOB_EXECUTABLE:
		return "executable file";
	case GIT_FILEMODE_LINK:
		return "symlink";
	case GIT_FILEMODE_COMMIT:
		return "submodule";
	default:
		return "file";
	}
}

static size_t first_changed_line(const struct hunk *hunk)
{
	size_t context = 0;

	while (context < hunk->len && hunk->lines[context].origin == ' ')
		context++;
	return hunk->old_start + context + 1;
}

char *item_describe(const struct item *item)
{
	const struct change *change = item->change;

	if (item->kind == ITEM_RENAME)
		return xasprintf("renamed from %s", change->old.path);
	if (item->kind == ITEM_MODE)
		return xstrdup(change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE
				       ? "made executable"
				       : "no longer executable");
	if (!change->old.path)
		return xasprintf("new %s", noun(&change->new));
	if (!change->new.path)
		return xasprintf("deleted %s", noun(&change->old));
	if (item->kind == ITEM_FILE)
		return xasprintf("whole %s", noun(&change->new));
	return xasprintf("line %zu", first_changed_line(&item->hunk));
}

char *item_describe_flag(const struct finding *finding)
{
	if (finding->reason)
		return xasprintf("%s (%s)", finding->trigger, finding->reason);
	return xstrdup(finding->trigger);
}

static void add_counts(struct line_counts *counts, const struct hunk *hunk)
{
	for (size_t i = 0; i < hunk->len; i++) {
		counts->added += hunk->lines[i].origin == '+';
		counts->removed += hunk->lines[i].origin == '-';
	}
}

struct line_counts item_count_lines(const struct item *item)
{
	const struct hunk_list *whole = &item->comparison->hunks;
	struct line_counts counts = { 0 };

	add_counts(&counts, &item->hunk);
	for (size_t i = 0; item->kind == ITEM_FILE && i < whole->len; i++)
		add_counts(&counts, &whole->items[i]);
	return counts;
}

void item_render(const struct item *item, bool colour, struct buf *out)
{
	const struct change *change = item->change;
	struct page page = { .text = *out, .colour = colour };

	switch (item->kind) {
	case ITEM_HUNK:
		render_hunk(&page, &item->hunk);
		break;
	case ITEM_FILE:
		render_change(&page, change, item->comparison);
		break;
	case ITEM_RENAME:
		render_line(&page, STYLE_REMOVED, "rename from %s", change->old.path);
		render_line(&page, STYLE_ADDED, "rename to %s", change->new.path);
		break;
	case ITEM_MODE:
		render_line(&page, STYLE_REMOVED, "old mode %06o", change->old.mode);
		render_line(&page, STYLE_ADDED, "new mode %06o", change->new.mode);
		break;
	}
	*out = page.text;
}

size_t items_file_end(const struct pick *pick, size_t index)
{
	size_t end = index;

	while (end < pick->len && pick->items[end].change == pick->items[index].change)
		end++;
	return end;
}

void items_by_file(const struct pick *pick, int choice, struct strv *lines)
{
	for (size_t start = 0, end; start < pick->len; start = end) {
		const struct item *first = &pick->items[start];
		struct buf line = { 0 };
		size_t count = 0;

		end = items_file_end(pick, start);
		for (size_t i = start; i < end; i++)
			count += pick->items[i].choice == choice;
		if (count == 0)
			continue;
		buf_puts(&line, item_path(first));
		if (count < end - start)
			buf_printf(&line, " (%zu of its %zu items)", count, end - start);
		if (first->finding)
			buf_puts(&line, " [flagged]");
		strv_push_owned(lines, buf_take(&line));
	}
}
