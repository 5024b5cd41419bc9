/* A draft cut into items, and what the user has chosen for each. Nothing here asks or prints. */
#pragma once

#include "common/base/buf.h"
#include "vmrun/review/draft/comparison.h"
#include "vmrun/review/pick/blocks.h"
#include "vmrun/review/pick/inner.h"
#include "vmrun/review/reader/reader.h"

#define PICK_COMMITS_MAX 9
#define ITEM_ID_MAX 31

enum item_kind {
	ITEM_HUNK,
	ITEM_FILE, /* all or nothing: a binary, a symlink, a submodule, a deletion, an empty file */
	ITEM_RENAME,
	ITEM_MODE,
};

/* 1 to PICK_COMMITS_MAX name a commit. The others leave the item out. */
enum {
	CHOICE_DROP = -2, /* not wanted */
	CHOICE_SKIP = -1, /* not now */
	CHOICE_UNDECIDED = 0,
};

struct item {
	/* A hash of the path and the lines, so it stays the same while other hunks come and go. */
	char id[ITEM_ID_MAX + 1];
	enum item_kind kind;
	const struct change *change;
	const struct comparison *comparison; /* of its whole file */
	const struct finding *finding;       /* of its file, or NULL */
	const struct block_list *others;     /* what else --onto has changed in its file */
	struct hunk hunk;                    /* ITEM_HUNK; as edited, if it was */
	struct hunk unedited;                /* only if it was edited */
	char *edit;                          /* the text that pick_edit() took, or NULL */
	size_t edit_len;
	int choice;
};

struct pick {
	const struct places *places;
	const struct draft *draft;
	const struct checkout *checkout; /* NULL if it has gone */
	struct inner_repos inner;
	struct onto onto;
	git_oid start; /* see missing.h; zero without --onto, where it is the base */
	struct change_list changes;
	struct finding_list findings;

	struct item
		*items; /* flagged files come first; the items of one file are together, in order */
	size_t len;
	size_t cap;
	char *messages[PICK_COMMITS_MAX + 1]; /* by commit */

	/* The paths for which the user has accepted any flag that the commits get. */
	struct strv accepted;
	bool accepts_all;

	/* What the items point into. */
	char *answer;                   /* from the sandbox; it holds the text of the lines */
	struct comparison *comparisons; /* one for each change */
	struct block_list *others;      /* likewise */
};

int pick_load(const struct places *places, const struct draft *draft,
	      const struct checkout *checkout, struct pick *out, struct err *err);
/* Like pick_load(), but with only the items that the checkout's revision onto lacks. */
int pick_load_onto(const struct places *places, const struct draft *draft,
		   const struct checkout *checkout, const char *onto, struct pick *out,
		   struct err *err);
void pick_free(struct pick *pick);

/*
 * The two halves of pick_load(), for the fuzzer. pick_compare() is the reader's job, and its
 * context is an empty pick. pick_cut() takes the answer over, and makes the items from it.
 */
int pick_compare(struct reading *reading, void *context, struct err *err);
int pick_cut(struct pick *pick, struct buf *answer, struct err *err);

/* Gives each item an id of its own: a letter for its kind, then a hash. */
void item_ids_assign(struct item *items, size_t len);

/* An id that a part of a hunk keeps when it becomes a hunk. It need not be unique. */
char *item_content_id(const struct item *item);

/* Whether --onto has another change to the item's lines, or right beside them. */
bool item_conflicts(const struct item *item);

/* Drops the items that the user dropped in the pick that --onto contains. Returns their number. */
size_t pick_drop_again(struct pick *pick);
/* Appends the content ids for a later pick_drop_again(). */
void pick_list_dropped(const struct pick *pick, struct strv *ids);

/* Opens a gap of count items at index, and returns it. Items may move in memory. */
struct item *pick_insert(struct pick *pick, size_t index, size_t count);

/* How many items have this choice. */
size_t pick_count(const struct pick *pick, int choice);
bool pick_accepts(const struct pick *pick, const char *path);

/* The index of an item, or -1. The id of a part, as in "ID.2", splits its hunk if need be. */
ssize_t pick_find(struct pick *pick, const char *id);

/* Whether a hunk has unchanged lines between its changes, and was not edited. */
bool pick_can_split(const struct pick *pick, size_t index);
/* Replaces a hunk with its parts, which inherit its choice. Returns their number. */
size_t pick_split(struct pick *pick, size_t index);

/* Appends a hunk's lines, byte for byte behind ' ', '-' or '+', for the user to edit. */
void pick_editable(const struct pick *pick, size_t index, struct buf *out);
/*
 * Replaces the hunk with the edited text; lines that start with '#' are ignored. Fails, changing
 * nothing, unless the ' ' and '-' lines still match the original.
 */
int pick_edit(struct pick *pick, size_t index, const char *text, size_t len, struct err *err);
void item_free_edit(struct item *item);
