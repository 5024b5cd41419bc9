#include "vmrun/review/triggers/referrers.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/draft/tree_walk.h"
#include "vmrun/review/triggers/treepath.h"

static bool exceeds(struct referrers *referrers, size_t count, int limit, const char *things)
{
	if (count > (size_t)limit) {
		scan_give_up(referrers->scan, limit, things);
		referrers->stopped = true;
	}
	return referrers->stopped;
}

static bool count_path_bytes(struct referrers *referrers, size_t path_len)
{
	referrers->path_bytes += path_len;
	exceeds(referrers, referrers->path_bytes, REFERRERS_PATH_BYTES_MAX, "bytes of paths");
	return referrers->path_bytes <= REFERRERS_PATH_BYTES_MAX;
}

static void add_link(struct referrers *referrers, const char *path, const char *folded,
		     const git_oid *id)
{
	struct side side = { .path = (char *)path, .id = *id, .mode = GIT_FILEMODE_LINK };
	AUTO(content_free) struct content content = { 0 };
	AUTO_FREE char *stem = treepath_stem(folded);
	struct err unreadable;
	bool is_known;

	if (exceeds(referrers, referrers->links.len + 1, REFERRERS_MAX, "symlinks") ||
	    content_load(referrers->scan->repo, &side, &content, &unreadable) < 0 ||
	    content.kind == CONTENT_MISSING)
		return;
	/* A target that no system would accept counts as leading outside the tree. */
	is_known = content.kind == CONTENT_TEXT && content.size > 0 && content.size < PATH_MAX;
	strset_add(&referrers->link_stems, stem);
	strv_push(&referrers->links, path);
	strv_push_owned(&referrers->targets,
			is_known ? xstrndup(content.bytes.at, content.bytes.left) : xstrdup("/"));
	multimap_add(&referrers->link_index, folded,
		     referrers->targets.items[referrers->targets.len - 1]);
}

struct search {
	struct referrers *referrers;
	bool is_through_link; /* the walk began at a symlink to a folder */
	struct buf folded;    /* the walk's path, as treepath_fold() spells it */
	size_t depth;
};

static void add_file(const struct search *search, const char *path, const struct tree_entry *file)
{
	struct referrers *referrers = search->referrers;
	bool is_link = file->mode == GIT_FILEMODE_LINK;
	struct matches matches;

	if (is_link && !search->is_through_link)
		add_link(referrers, path, buf_str(&search->folded), &file->id);
	patterns_match(&referrers->scan->rules.patterns, buf_str(&search->folded), is_link,
		       &matches);
	for (size_t i = 0; i < matches.len; i++)
		if ((is_link || search->is_through_link ||
		     rule_follows_references(matches.rules[i])) &&
		    !exceeds(referrers, referrers->len + 1, REFERRERS_MAX, "trigger files"))
			ARRAY_PUSH(
				referrers->files, referrers->len,
				(struct trigger_file){ xstrdup(path), file->id, matches.rules[i] });
}

/* A tree in which nothing was found is skipped when it is repeated, unless a rule covers its path.
 */
static void enter_folder(struct tree_walk *walk, git_oid id)
{
	struct search *search = walk->context;
	struct referrers *referrers = search->referrers;
	size_t found = referrers->len + referrers->links.len;
	char name[OID_HEX_LEN + 1];
	struct matches matches;
	struct err ignored; /* a partial clone lacks some trees */

	git_oid_tostr(name, sizeof(name), &id);
	patterns_match(&referrers->scan->rules.patterns, buf_str(&search->folded), true, &matches);
	if ((matches.len == 0 && !search->is_through_link &&
	     strset_has(&referrers->plain_trees, name)) ||
	    exceeds(referrers, search->depth, REFERRERS_DEPTH_MAX, "nested folders"))
		return;
	search->depth++;
	if (tree_walk(walk, (git_oid){ 0 }, id, &ignored) == 0 &&
	    found == referrers->len + referrers->links.len)
		strset_add(&referrers->plain_trees, name);
	search->depth--;
}

static int visit(struct tree_walk *walk, const struct tree_entry *no_old,
		 const struct tree_entry *entry, struct err *err)
{
	struct search *search = walk->context;
	AUTO_FREE char *folded = treepath_fold(entry->name);
	size_t folder_len = search->folded.len;

	(void)no_old;
	if (exceeds(search->referrers, ++search->referrers->entries, REFERRERS_ENTRIES_MAX,
		    "files") ||
	    !count_path_bytes(search->referrers, walk->path.len))
		return err_set(err, "the tree is too large to search");
	buf_puts(&search->folded, folder_len > 0 ? "/" : "");
	buf_puts(&search->folded, folded);
	if (entry->mode == GIT_FILEMODE_TREE)
		enter_folder(walk, entry->id);
	else if (entry->mode != GIT_FILEMODE_COMMIT)
		add_file(search, walk->path.data, entry);
	buf_truncate(&search->folded, folder_len);
	return 0;
}

void referrers_add_tree(struct referrers *referrers, const char *path, const git_oid *tree)
{
	AUTO_FREE char *folded = treepath_fold(path);
	struct search search = { .referrers = referrers, .is_through_link = *path != '\0' };
	struct tree_walk walk = { referrers->scan->repo, visit, .context = &search };

	buf_puts(&walk.path, path);
	buf_puts(&search.folded, folded);
	enter_folder(&walk, *tree);
	buf_free(&walk.path);
	buf_free(&search.folded);
}

bool referrers_may_reach(const struct referrers *referrers, const char *path)
{
	AUTO_FREE char *folded = treepath_fold(path);
	char *rest = folded;

	for (const char *name; (name = strsep(&rest, "/"));) {
		AUTO_FREE char *stem = treepath_stem(name);
		bool is_last = !rest || !rest[strspn(rest, "/")];

		if (strset_has(&referrers->link_stems, stem) ||
		    (is_last && (str_eq(name, ".") || str_eq(name, "..") ||
				 (*name && multimap_get(&referrers->scan->by_stem, stem).len > 0))))
			return true;
	}
	return false;
}

static char *read_link(void *context, const char *path)
{
	struct referrers *referrers = context;
	AUTO_FREE char *folded = NULL;
	struct multimap_row row;

	if (referrers->links.len == 0 || !count_path_bytes(referrers, strlen(path)))
		return NULL;
	folded = treepath_fold(path);
	row = multimap_get(&referrers->link_index, folded);
	return row.len > 0 ? xstrdup(row.values[0]) : NULL;
}

char *referrers_resolve(struct referrers *referrers, const char *path, struct strv *followed)
{
	struct treepath_links links = { .read = read_link, .context = referrers };

	return treepath_resolve(path, &links, followed);
}

bool referrers_within_limits(const struct referrers *referrers)
{
	if (referrers->lookups > CALLS_LOOKUPS_MAX)
		scan_give_up(referrers->scan, CALLS_LOOKUPS_MAX, "look-ups");
	if (referrers->bytes > CALLS_BYTES_MAX)
		scan_give_up(referrers->scan, CALLS_BYTES_MAX, "bytes");
	return referrers->lookups <= CALLS_LOOKUPS_MAX && referrers->bytes <= CALLS_BYTES_MAX;
}

void referrers_free(struct referrers *referrers)
{
	for (size_t i = 0; i < referrers->len; i++)
		free(referrers->files[i].path);
	free(referrers->files);
	strv_free(&referrers->links);
	strv_free(&referrers->targets);
	multimap_free(&referrers->link_index);
	strset_free(&referrers->link_stems);
	strset_free(&referrers->plain_trees);
}
