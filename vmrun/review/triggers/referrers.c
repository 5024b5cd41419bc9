#include "vmrun/review/triggers/referrers.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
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
	table_add(&survey->link_stems, stem, survey->links.len);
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

struct walk {
	struct survey *survey;
	bool is_linked;
	struct buf path;
	struct buf folded;
};

static void walk_tree(struct walk *walk, const git_oid *id, size_t depth);

static void visit(struct walk *walk, const git_tree_entry *entry, size_t depth)
{
	struct survey *survey = walk->survey;
	const git_oid *id = git_tree_entry_id(entry);
	git_filemode_t mode = git_tree_entry_filemode(entry);
	bool is_link = mode == GIT_FILEMODE_LINK;
	struct matches matches;

	if (mode == GIT_FILEMODE_COMMIT)
		return;
	if (mode == GIT_FILEMODE_TREE) {
		walk_tree(walk, id, depth + 1);
		return;
	}
	if (is_link && !walk->is_linked)
		add_link(survey, walk->path.data, walk->folded.data, id);
	patterns_match(&survey->scan->rules.patterns, walk->folded.data, is_link, &matches);
	for (size_t i = 0; i < matches.len; i++)
		if (is_link || walk->is_linked || rule_leads_on(matches.rules[i]))
			add_site(survey, walk->path.data, id, matches.rules[i]);
}

static void visit_all(struct walk *walk, const git_tree *tree, size_t depth)
{
	size_t path_len = walk->path.len, folded_len = walk->folded.len;

	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		AUTO_FREE char *folded = treepath_fold(git_tree_entry_name(entry));

		if (exceeds(walk->survey, ++walk->survey->entries, SURVEY_ENTRIES_MAX, "files") ||
		    !can_afford(walk->survey, path_len + strlen(folded)))
			return;
		buf_puts(&walk->path, path_len > 0 ? "/" : "");
		buf_puts(&walk->path, git_tree_entry_name(entry));
		buf_puts(&walk->folded, path_len > 0 ? "/" : "");
		buf_puts(&walk->folded, folded);
		visit(walk, entry, depth);
		buf_truncate(&walk->path, path_len);
		buf_truncate(&walk->folded, folded_len);
	}
}

/* A tree that held nothing once holds nothing when it is repeated, unless its place has a rule. */
static void walk_tree(struct walk *walk, const git_oid *id, size_t depth)
{
	struct survey *survey = walk->survey;
	size_t found = survey->len + survey->links.len;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;
	char name[OID_HEX_LEN + 1];
	struct matches place;

	git_oid_tostr(name, sizeof(name), id);
	patterns_match(&survey->scan->rules.patterns, buf_str(&walk->folded), true, &place);
	if ((place.len == 0 && !walk->is_linked && table_get(&survey->dull, name).len > 0) ||
	    exceeds(survey, depth, SURVEY_FOLDER_DEPTH_MAX, "nested folders") ||
	    git_tree_lookup(&tree, survey->scan->repo, id) < 0)
		return;
	visit_all(walk, tree, depth);
	if (found == survey->len + survey->links.len && table_get(&survey->dull, name).len == 0)
		table_add(&survey->dull, name, 0);
}

static void walk_from(struct survey *survey, const char *path, const git_oid *tree)
{
	AUTO_FREE char *folded = treepath_fold(path);
	struct walk walk = { .survey = survey, .is_linked = *path != '\0' };

	buf_puts(&walk.path, path);
	buf_puts(&walk.folded, folded);
	walk_tree(&walk, tree, 0);
	buf_free(&walk.path);
	buf_free(&walk.folded);
}

void survey_tip(struct survey *survey)
{
	walk_from(survey, "", &survey->scan->draft->tip_tree);
}

void survey_linked_tree(struct survey *survey, const char *path, const git_oid *tree)
{
	walk_from(survey, path, tree);
}

bool survey_may_matter(const struct survey *survey, const char *path)
{
	AUTO_FREE char *folded = treepath_fold(path);
	char *rest = folded;

	for (const char *name; (name = strsep(&rest, "/"));) {
		AUTO_FREE char *stem = treepath_stem(name);
		bool is_last = !rest || !rest[strspn(rest, "/")];

		if (table_get(&survey->link_stems, stem).len > 0 ||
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
	table_free(&survey->link_stems);
	table_free(&survey->dull);
}
