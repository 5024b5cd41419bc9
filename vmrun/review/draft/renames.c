#include "vmrun/review/draft/renames.h"

#include <git2/sys/hashsig.h>
#include <sys/stat.h>

#include "common/base/alloc.h"

/* Empty files are all alike, so they are never paired. */
#define EMPTY_BLOB "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

struct candidate {
	struct change *change;
	const struct side *side;
	git_hashsig *signature;
};

struct candidates {
	struct candidate *items;
	size_t len;
};

typedef int order_fn(const void *a, const void *b);

static void candidates_free(struct candidates *list)
{
	for (size_t i = 0; i < list->len; i++)
		git_hashsig_free(list->items[i].signature);
	free(list->items);
}

/* The files that are only on the old side, or only on the new. */
static struct candidates collect(const struct change_list *list, bool old)
{
	struct candidates out = { xcalloc(list->len + 1, sizeof(*out.items)), 0 };

	for (size_t i = 0; i < list->len; i++) {
		struct change *change = &list->items[i];
		const struct side *side = old ? &change->old : &change->new;
		const struct side *other = old ? &change->new : &change->old;

		if (side->path && !other->path && git_oid_streq(&side->id, EMPTY_BLOB) != 0)
			out.items[out.len++] = (struct candidate){ change, side, NULL };
	}
	return out;
}

/* Turns the addition into a rename. The deletion is left empty, and is removed later. */
static void pair(struct candidate *deleted, struct candidate *added)
{
	added->change->old = deleted->change->old;
	deleted->change->old = (struct side){ 0 };
}

static int by_content(const void *a, const void *b)
{
	const struct side *x = ((const struct candidate *)a)->side;
	const struct side *y = ((const struct candidate *)b)->side;

	return git_oid_cmp(&x->id, &y->id) ?: (int)(x->mode & S_IFMT) - (int)(y->mode & S_IFMT);
}

static int by_content_and_name(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return by_content(a, b) ?: strcmp(basename(x->side->path), basename(y->side->path));
}

static void pair_equal(struct change_list *list, order_fn *order)
{
	AUTO(candidates_free) struct candidates deleted = collect(list, true);
	AUTO(candidates_free) struct candidates added = collect(list, false);

	qsort(deleted.items, deleted.len, sizeof(*deleted.items), order);
	qsort(added.items, added.len, sizeof(*added.items), order);
	for (size_t d = 0, a = 0; d < deleted.len && a < added.len;) {
		int difference = order(&deleted.items[d], &added.items[a]);

		if (difference == 0)
			pair(&deleted.items[d], &added.items[a]);
		d += difference <= 0;
		a += difference >= 0;
	}
}

/* Computes similarity signatures. Only readable text files get one, so only they can be paired. */
static void add_signatures(git_repository *repo, struct candidates *list)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < list->len && bytes < RENAMES_BYTES_MAX / 2; i++) {
		AUTO(content_free) struct content content = { 0 };
		struct candidate *candidate = &list->items[i];
		struct err ignored;

		if (!S_ISREG(candidate->side->mode) ||
		    content_load(repo, candidate->side, &content, &ignored) < 0)
			continue;
		bytes += content.bytes.left;
		if (content.kind == CONTENT_TEXT)
			git_hashsig_create(
				&candidate->signature, content.bytes.at, content.bytes.left,
				GIT_HASHSIG_SMART_WHITESPACE | GIT_HASHSIG_ALLOW_SMALL_FILES);
	}
}

static struct candidate *most_similar(const struct candidates *deleted,
				      const struct candidate *added)
{
	int best_percent = RENAMES_SIMILAR_PERCENT - 1;
	struct candidate *best = NULL;

	for (size_t i = 0; added->signature && i < deleted->len; i++) {
		struct candidate *candidate = &deleted->items[i];
		int percent = candidate->signature && candidate->side->path
				      ? git_hashsig_compare(candidate->signature, added->signature)
				      : 0;

		if (percent > best_percent) {
			best_percent = percent;
			best = candidate;
		}
	}
	return best;
}

static void pair_similar(git_repository *repo, struct change_list *list)
{
	AUTO(candidates_free) struct candidates deleted = collect(list, true);
	AUTO(candidates_free) struct candidates added = collect(list, false);

	if (deleted.len == 0 || added.len == 0 || deleted.len > RENAMES_PAIRS_MAX / added.len)
		return;
	add_signatures(repo, &deleted);
	add_signatures(repo, &added);
	for (size_t i = 0; i < added.len; i++) {
		struct candidate *source = most_similar(&deleted, &added.items[i]);

		if (source)
			pair(source, &added.items[i]);
	}
}

void renames_find(git_repository *repo, struct change_list *list)
{
	size_t kept = 0;

	pair_equal(list, by_content_and_name);
	pair_equal(list, by_content);
	pair_similar(repo, list);
	for (size_t i = 0; i < list->len; i++)
		if (change_path(&list->items[i]))
			list->items[kept++] = list->items[i];
	list->len = kept;
	change_list_sort(list);
}
