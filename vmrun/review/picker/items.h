/* What every mode of picking needs to know and to say about items. Texts are not escaped. */
#pragma once

#include "vmrun/review/draft/render.h"
#include "vmrun/review/pick/pick.h"

#define SHORT_COMMIT "%.12s"

struct line_counts {
	size_t added;
	size_t removed;
};

static inline bool item_is_taken(const struct item *item)
{
	return item->choice > 0;
}

static inline const char *item_path(const struct item *item)
{
	return change_path(item->change);
}

/* "hunk", "file", "rename" or "mode". */
const char *item_kind_name(const struct item *item);

/* The path that a renamed file had, or NULL. */
const char *item_old_path(const struct item *item);

/* As in "line 12" or "new symlink". The caller frees it. */
char *item_describe(const struct item *item);

/* The trigger of a flag, with its reason. The caller frees it. */
char *item_describe_flag(const struct finding *finding);

struct line_counts item_count_lines(const struct item *item);

/* Appends the item as a patch. A hunk comes without its file's header. */
void item_render(const struct item *item, bool colour, struct buf *out);

/* The index after the last item of the same file as this one. */
size_t items_file_end(const struct pick *pick, size_t index);

/* Appends a line for each file that has items with this choice, as in "a.c (2 of its 3 items)". */
void items_by_file(const struct pick *pick, int choice, struct strv *lines);
