#include "bridge/git/trees.h"

#include <search.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/limits/limits.h"
#include "common/text/escape.h"

/* The bytes of a bad name that an error repeats. Even if all are escaped, they fit. */
#define QUOTE_MAX 255

DEFINE_AUTO(git_tree, git_tree_free)

struct tree_size {
	git_oid id;
	size_t depth;
	size_t paths;
};

static int compare_ids(const void *a, const void *b)
{
	return git_oid_cmp(&((const struct tree_size *)a)->id, &((const struct tree_size *)b)->id);
}

/* HFS+ ignores invisible characters when it compares names. */
static char *without_invisibles(const char *name)
{
	struct buf visible = { 0 };

	for (size_t left = strlen(name), n; left > 0; name += n, left -= n) {
		uint32_t c = 0;

		n = utf8_decode(name, left, &c);
		n = MAX(n, 1);
		if (n == 1 || !escape_is_deceptive(c))
			buf_append(&visible, name, n);
	}
	return buf_take(&visible);
}

/* NTFS drops final dots and spaces, and starts the name of a stream at a colon. */
static bool is_spelling_of(const char *part, const char *word)
{
	const char *rest;

	if (strncasecmp(part, word, strlen(word)) != 0)
		return false;
	rest = part + strlen(word);
	rest += strspn(rest, ". ");
	return *rest == '\0' || *rest == ':';
}

bool entry_name_is_safe(const char *name)
{
	AUTO_FREE char *visible = without_invisibles(name);
	char *rest = visible;

	if (str_eq(name, "") || str_eq(name, ".") || str_eq(name, "..") || strchr(name, '/'))
		return false;
	/* On Windows a backslash separates folders, and "git~1" is the short name of ".git". */
	while (rest) {
		const char *part = strsep(&rest, "\\");

		if (is_spelling_of(part, ".git") || is_spelling_of(part, "git~1"))
			return false;
	}
	return true;
}

static int refuse_entry(const git_tree *tree, const char *name, const char *problem,
			struct err *err)
{
	AUTO_FREE char *shown = escape_quote(name, QUOTE_MAX);

	return err_set(err, "tree %s has %s: %s", git_oid_tostr_s(git_tree_id(tree)), problem,
		       shown);
}

static int check_entries(const git_tree *tree, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	size_t count = git_tree_entrycount(tree);

	if (count > limit_get(LIMIT_TREE_ENTRIES))
		return limit_refuse(LIMIT_TREE_ENTRIES, err);
	for (size_t i = 0; i < count; i++)
		strv_push(&names, git_tree_entry_name(git_tree_entry_byindex(tree, i)));
	/* In git's own order, a file and a folder of one name need not be neighbours. */
	strv_sort(&names);
	for (size_t i = 0; i < count; i++) {
		if (!entry_name_is_safe(names.items[i]))
			return refuse_entry(tree, names.items[i], "a forbidden name", err);
		if (i > 0 && str_eq(names.items[i - 1], names.items[i]))
			return refuse_entry(tree, names.items[i], "one name twice", err);
	}
	return 0;
}

/* Leaves *tree NULL for a tree that is neither the guest's nor readable. */
static int load(struct trees *trees, const git_oid *id, git_tree **tree, struct err *err)
{
	bool is_users = git_odb_exists_ext(trees->base, id, GIT_ODB_LOOKUP_NO_REFRESH);
	int status = git_tree_lookup(tree, trees->repo, id);

	/* A partial base lacks trees. Git has made sure that only promised ones are missing. */
	if (is_users || status == GIT_ENOTFOUND)
		return 0;
	if (status < 0)
		return err_set(err, "tree %s is malformed", git_oid_tostr_s(id));
	return check_entries(*tree, err);
}

static int check_depth(size_t depth, struct err *err)
{
	return depth > limit_get(LIMIT_TREE_DEPTH) ? limit_refuse(LIMIT_TREE_DEPTH, err) : 0;
}

/* Fills in the depth and path count of the tree out->id, which has `above` trees above it. */
static int measure(struct trees *trees, size_t above, struct tree_size *out, struct err *err)
{
	struct tree_size **known = tfind(out, &trees->measured, compare_ids);
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;
	struct tree_size *kept;

	if (known) {
		*out = **known;
		return check_depth(above + out->depth, err);
	}
	if (check_depth(above + 1, err) < 0 || load(trees, &out->id, &tree, err) < 0)
		return -1;
	out->depth = 1;
	for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		struct tree_size child = { .id = *git_tree_entry_id(entry) };

		if (git_tree_entry_type(entry) == GIT_OBJECT_TREE &&
		    measure(trees, above + 1, &child, err) < 0)
			return -1;
		out->depth = MAX(out->depth, child.depth + 1);
		out->paths += child.paths + 1;
		if (out->paths > limit_get(LIMIT_TREE_PATHS))
			return limit_refuse(LIMIT_TREE_PATHS, err);
	}
	kept = xcalloc(1, sizeof(*kept));
	*kept = *out;
	if (!tsearch(kept, &trees->measured, compare_ids))
		abort();
	return 0;
}

int trees_check(struct trees *trees, const git_oid *id, struct err *err)
{
	struct tree_size tree_size = { .id = *id };

	return measure(trees, 0, &tree_size, err);
}

void trees_free(struct trees *trees)
{
	tdestroy(take_ptr(&trees->measured), free);
}
