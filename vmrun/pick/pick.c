/* Cuts a draft into items. All of the draft is the guest's. */
#include "vmrun/pick/pick.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "vmrun/pick/ids.h"
#include "vmrun/pick/memory.h"
#include "vmrun/pick/pointers.h"

/* Once texts and their hunks take this much memory, further files are offered whole. */
#define TEXT_BYTES_MAX ((size_t)512 << 20)

void *pick_alloc(struct pick *pick, size_t count, size_t size)
{
	struct pick_memory *memory = pick->memory;

	memory->blocks = xreallocarray(memory->blocks, memory->block_count + 1, sizeof(void *));
	return memory->blocks[memory->block_count++] = xcalloc(count, size);
}

void pick_reserve(struct pick *pick, size_t more)
{
	if (pick->len + more <= pick->memory->item_cap)
		return;
	pick->memory->item_cap = 2 * (pick->len + more);
	pick->items = xreallocarray(pick->items, pick->memory->item_cap, sizeof(*pick->items));
}

static void add_item(struct pick *pick, struct item item, enum item_kind kind)
{
	item.kind = kind;
	pick_reserve(pick, 1);
	pick->items[pick->len++] = item;
}

static void texts_free(struct pick_texts *texts)
{
	content_free(&texts->old);
	content_free(&texts->new);
	hunk_list_free(&texts->hunks);
	*texts = (struct pick_texts){ 0 };
}

/* Leaves texts empty unless the change can be taken line by line. */
static int cut_into_hunks(struct pick *pick, const struct change *change, struct pick_texts *texts,
			  struct err *err)
{
	git_repository *repo = pick->draft->clone;
	size_t *used = &pick->memory->text_bytes;

	if (!change->new.path || !S_ISREG(change->new.mode) ||
	    (change->old.path && !S_ISREG(change->old.mode)) || *used >= TEXT_BYTES_MAX)
		return 0;
	if (content_load(repo, &change->old, &texts->old, err) < 0 ||
	    content_load(repo, &change->new, &texts->new, err) < 0)
		return -1;
	/* An LFS pointer is text, but not the text that the guest changed. */
	if ((change->old.path && texts->old.kind != CONTENT_TEXT) ||
	    texts->new.kind != CONTENT_TEXT || pointers_recognise(texts->old.bytes)) {
		texts_free(texts);
		return 0;
	}
	if (hunks_between_files(&texts->old, &texts->new, &texts->hunks, err) < 0)
		return -1;
	*used += texts->old.size + texts->new.size;
	for (size_t i = 0; i < texts->hunks.len; i++)
		*used += sizeof(struct item) + texts->hunks.items[i].len * sizeof(struct line);
	return 0;
}

static int add_change(struct pick *pick, size_t index, const struct finding *finding,
		      struct err *err)
{
	const struct change *change = &pick->changes.items[index];
	const struct side *old = &change->old, *new = &change->new;
	struct pick_texts *texts = &pick->memory->texts[index];
	struct item item = { .change = change, .finding = finding };
	bool stays = old->path && new->path;
	bool same_type = stays && (old->mode & S_IFMT) == (new->mode &S_IFMT);

	if (stays && !str_eq(old->path, new->path))
		add_item(pick, item, ITEM_RENAME);
	if (same_type && old->mode != new->mode)
		add_item(pick, item, ITEM_MODE);
	if (same_type && git_oid_equal(&old->id, &new->id))
		return 0;
	if (cut_into_hunks(pick, change, texts, err) < 0) {
		AUTO_FREE char *path = escape_dup(change_path(change), ESCAPE_LINE);

		return err_wrap(err, "cannot compare %s", path);
	}
	if (texts->hunks.len == 0)
		add_item(pick, item, ITEM_FILE);
	for (size_t i = 0; i < texts->hunks.len; i++) {
		item.hunk = texts->hunks.items[i];
		add_item(pick, item, ITEM_HUNK);
	}
	return 0;
}

static int add_changes(struct pick *pick, struct err *err)
{
	AUTO_FREE bool *flagged = xcalloc(pick->changes.len + 1, sizeof(*flagged));

	pick->memory = xcalloc(1, sizeof(*pick->memory));
	pick->memory->texts = xcalloc(pick->changes.len + 1, sizeof(*pick->memory->texts));
	for (size_t i = 0; i < pick->findings.len; i++) {
		const struct finding *finding = &pick->findings.items[i];

		flagged[finding->change] = true;
		if (add_change(pick, finding->change, finding, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < pick->changes.len; i++)
		if (!flagged[i] && add_change(pick, i, NULL, err) < 0)
			return -1;
	pick_assign_ids(pick->items, pick->len);
	return 0;
}

int pick_load(const struct places *places, const struct draft *draft,
	      const struct checkout *checkout, struct pick *out, struct err *err)
{
	AUTO(pick_free) struct pick pick = { .draft = draft };

	if (changes_between(draft->clone, &draft->base_tree, &draft->tip_tree, &pick.changes, err) <
		    0 ||
	    triggers_scan(places, draft, &pick.changes, checkout, &pick.findings, err) < 0 ||
	    add_changes(&pick, err) < 0)
		return -1;
	*out = pick;
	pick = (struct pick){ 0 };
	return 0;
}

void pick_free(struct pick *pick)
{
	struct pick_memory *memory = pick->memory;

	if (memory) {
		for (size_t i = 0; i < pick->changes.len; i++)
			texts_free(&memory->texts[i]);
		for (size_t i = 0; i < memory->block_count; i++)
			free(memory->blocks[i]);
		free(memory->texts);
		free((void *)memory->blocks);
		free(memory);
	}
	for (size_t i = 0; i < ARRAY_LEN(pick->messages); i++)
		free(pick->messages[i]);
	free(pick->items);
	finding_list_free(&pick->findings);
	change_list_free(&pick->changes);
	*pick = (struct pick){ 0 };
}
