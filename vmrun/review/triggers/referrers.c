#include "vmrun/review/triggers/referrers.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/draft/tree_walk.h"
#include "vmrun/review/triggers/treepath.h"

static bool exceeds(struct survey *survey, size_t count, int limit, const char *things)
{
	if (count > (size_t)limit) {
		scan_give_up(survey->scan, limit, things);
		survey->stopped = true;
	}
	return survey->stopped;
}

static bool can_afford(struct survey *survey, size_t path_len)
{
	survey->path_bytes += path_len;
	exceeds(survey, survey->path_bytes, SURVEY_PATH_BYTES_MAX, "bytes of paths");
	return survey->path_bytes <= SURVEY_PATH_BYTES_MAX;
}

static void add_link(struct survey *survey, const char *path, const char *folded, const git_oid *id)
{
	struct side side = { .path = (char *)path, .id = *id, .mode = GIT_FILEMODE_LINK };
	AUTO(content_free) struct content content = { 0 };
	AUTO_FREE char *stem = treepath_stem(folded);
	struct err unreadable;
	bool is_known;

	if (exceeds(survey, survey->links.len + 1, SURVEY_SITES_MAX, "symlinks") ||
	    content_load(survey->scan->repo, &side, &content, &unreadable) < 0 ||
	    content.kind == CONTENT_MISSING)
		return;
	/* A target that no system would take counts as one outside. */
	is_known = content.kind == CONTENT_TEXT && content.size > 0 && content.size < PATH_MAX;
	table_add(&survey->link_index, folded, survey->links.len);
	strset_add(&survey->link_stems, stem);
	strv_push(&survey->links, path);
	strv_push_owned(&survey->targets,
			is_known ? xstrndup(content.bytes.at, content.bytes.left) : xstrdup("/"));
}

static void add_site(struct survey *survey, const char *path, const git_oid *id,
		     const struct rule *rule)
{
	if (exceeds(survey, survey->len + 1, SURVEY_SITES_MAX, "trigger files"))
		return;
	if (survey->len == survey->cap) {
		survey->cap = MAX(2 * survey->cap, 64);
		survey->sites = xreallocarray(survey->sites, survey->cap, sizeof(*survey->sites));
	}
	survey->sites[survey->len++] = (struct site){ xstrdup(path), *id, rule };
}

struct search {
	struct survey *survey;
	bool is_through_link; /* the walk began at a symlink to a folder */
	struct buf folded;    /* the walk's path, as treepath_fold() spells it */
	size_t depth;
};

static void add_file(const struct search *search, const char *path, const struct tree_entry *file)
{
	struct survey *survey = search->survey;
	bool is_link = file->mode == GIT_FILEMODE_LINK;
	struct matches matches;

	if (is_link && !search->is_through_link)
		add_link(survey, path, buf_str(&search->folded), &file->id);
	patterns_match(&survey->scan->rules.patterns, buf_str(&search->folded), is_link, &matches);
	for (size_t i = 0; i < matches.len; i++)
		if (is_link || search->is_through_link || rule_leads_on(matches.rules[i]))
			add_site(survey, path, &file->id, matches.rules[i]);
}

/* A tree in which nothing was found is skipped when it is repeated, unless a rule covers its path.
 */
static void enter_folder(struct tree_walk *walk, git_oid id)
{
	struct search *search = walk->context;
	struct survey *survey = search->survey;
	size_t found = survey->len + survey->links.len;
	char name[OID_HEX_LEN + 1];
	struct matches matches;
	struct err ignored; /* a partial clone lacks some trees */

	git_oid_tostr(name, sizeof(name), &id);
	patterns_match(&survey->scan->rules.patterns, buf_str(&search->folded), true, &matches);
	if ((matches.len == 0 && !search->is_through_link && strset_has(&survey->dull, name)) ||
	    exceeds(survey, search->depth, SURVEY_FOLDER_DEPTH_MAX, "nested folders"))
		return;
	search->depth++;
	if (tree_walk(walk, (git_oid){ 0 }, id, &ignored) == 0 &&
	    found == survey->len + survey->links.len)
		strset_add(&survey->dull, name);
	search->depth--;
}

static int visit(struct tree_walk *walk, const struct tree_entry *no_old,
		 const struct tree_entry *entry, struct err *err)
{
	struct search *search = walk->context;
	AUTO_FREE char *folded = treepath_fold(entry->name);
	size_t folder_len = search->folded.len;

	(void)no_old;
	if (exceeds(search->survey, ++search->survey->entries, SURVEY_ENTRIES_MAX, "files") ||
	    !can_afford(search->survey, walk->path.len))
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

void survey_add_tree(struct survey *survey, const char *path, const git_oid *tree)
{
	AUTO_FREE char *folded = treepath_fold(path);
	struct search search = { .survey = survey, .is_through_link = *path != '\0' };
	struct tree_walk walk = { survey->scan->objects, visit, .context = &search };

	buf_puts(&walk.path, path);
	buf_puts(&search.folded, folded);
	enter_folder(&walk, *tree);
	buf_free(&walk.path);
	buf_free(&search.folded);
}

bool survey_may_matter(const struct survey *survey, const char *path)
{
	AUTO_FREE char *folded = treepath_fold(path);
	char *rest = folded;

	for (const char *name; (name = strsep(&rest, "/"));) {
		AUTO_FREE char *stem = treepath_stem(name);
		bool is_last = !rest || !rest[strspn(rest, "/")];

		if (strset_has(&survey->link_stems, stem) ||
		    (is_last && (str_eq(name, ".") || str_eq(name, "..") ||
				 (*name && table_get(&survey->scan->by_stem, stem).len > 0))))
			return true;
	}
	return false;
}

static char *read_link(void *context, const char *path)
{
	struct survey *survey = context;
	AUTO_FREE char *folded = NULL;
	struct table_row row;

	if (survey->links.len == 0 || !can_afford(survey, strlen(path)))
		return NULL;
	folded = treepath_fold(path);
	row = table_get(&survey->link_index, folded);
	return row.len > 0 ? xstrdup(survey->targets.items[row.values[0]]) : NULL;
}

char *survey_resolve(struct survey *survey, const char *path, struct strv *hops)
{
	struct treepath_links links = { .read = read_link, .context = survey };

	return treepath_resolve(path, &links, hops);
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; i < survey->len; i++)
		free(survey->sites[i].path);
	free(survey->sites);
	strv_free(&survey->links);
	strv_free(&survey->targets);
	table_free(&survey->link_index);
	strset_free(&survey->link_stems);
	strset_free(&survey->dull);
}
