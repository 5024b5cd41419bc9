/* Where the tip's symlinks and trigger files lead, whether or not they changed themselves. */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/loaded_files.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

static struct table_row changes_at(const struct scan *scan, const char *path)
{
	AUTO_FREE char *folded = treepath_fold(path);

	return table_get(&scan->by_path, folded);
}

static void flag_links(struct scan *scan, const struct strv *hops, const struct rule *rule,
		       const char *reason)
{
	for (size_t i = 0; i < hops->len; i++) {
		struct table_row row = changes_at(scan, hops->items[i]);

		for (size_t j = 0; j < row.len; j++) {
			const struct change *change = &scan->changes->items[row.values[j]];

			scan_flag(scan, change, change_path(change), rule, reason);
		}
	}
}

/* An old link can come to lead outside through a new one, so all are tried. */
static void check_link(struct survey *survey, size_t index)
{
	const char *path = survey->links.items[index], *target = survey->targets.items[index];
	AUTO(strv_free) struct strv hops = { 0 };
	AUTO_FREE char *end = survey_resolve(survey, path, &hops);
	AUTO_FREE char *folded = treepath_fold(end ?: "");
	AUTO_FREE char *fenced = xasprintf("/%s/", folded);
	AUTO_FREE char *reason = NULL;

	if (end && !strstr(fenced, "/.git/"))
		return;
	reason = xasprintf("the symlink %s -> %s %s", path, target,
			   end ? "enters .git" : "leaves the tree, or loops");
	flag_links(survey->scan, &hops, survey->scan->rules.by_check[CHECK_SYMLINK], reason);
}

static void follow_text(struct calls *calls, struct caller caller)
{
	const struct schema *schema = caller.rule->schema;
	AUTO(json_decref_ptr) json_t *document = NULL;
	AUTO(json_decref_ptr) json_t *found = NULL;
	AUTO(buf_free) struct buf commands = { 0 };

	if (format_points_by_keys(schema->format))
		document = document_parse(schema->format, caller.text);
	loads_follow(calls, &caller, document);
	if (document || caller.rule->follow == FOLLOW_NOTHING)
		calls->bytes += caller.text.left;
	if (caller.rule->follow == FOLLOW_NOTHING)
		return;
	if (document && schema->commands.len > 0) {
		found = document_find(document, &schema->commands);
		document_list(found, &commands);
		if (caller.rule->check == CHECK_PACKAGE_JSON)
			manifests_add_scripts(document, &commands);
		caller.text = cursor_over(commands.data, commands.len);
	}
	calls_follow(calls, &caller);
}

static int follow_file(struct calls *calls, const struct site *site, const char *real_path,
		       struct err *err)
{
	struct side side = { .path = site->path, .id = site->id, .mode = GIT_FILEMODE_BLOB };
	AUTO(content_free) struct content content = { 0 };
	AUTO_FREE char *folder = treepath_folder(site->path);
	AUTO_FREE char *real_folder = treepath_folder(real_path);
	struct caller caller = { .name = site->path, .folder = folder, .rule = site->rule };
	struct scan *scan = calls->survey->scan;

	if (!rule_leads_on(site->rule))
		return 0;
	if (content_load(scan->repo, &side, &content, err) < 0)
		return -1;
	if (content.kind == CONTENT_TOO_LARGE && !scan->incomplete)
		scan->incomplete = xasprintf("%s is too large to see what it calls", site->path);
	caller.text = content.bytes;
	follow_text(calls, caller);
	caller.folder = real_folder;
	if (!str_eq(folder, real_folder))
		follow_text(calls, caller);
	return 0;
}

/* A link to a folder above itself would be walked for ever. */
static bool goes_round(const struct strv *hops)
{
	for (size_t i = 1; i < hops->len; i++)
		for (size_t j = 0; j < i; j++)
			if (str_eq(hops->items[i], hops->items[j]))
				return true;
	return false;
}

/* site is a copy, since a linked folder adds to the list. */
static int follow_site(struct calls *calls, struct site site, struct err *err)
{
	struct scan *scan = calls->survey->scan;
	AUTO(strv_free) struct strv hops = { 0 };
	AUTO_FREE char *real = survey_resolve(calls->survey, site.path, &hops);
	AUTO_FREE char *reason = xasprintf("is also %s, through a symlink", site.path);
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;
	struct table_row row;

	if (hops.len == 0)
		return follow_file(calls, &site, site.path, err);
	flag_links(scan, &hops, site.rule, reason);
	if (!real)
		return 0;
	row = changes_at(scan, real);
	for (size_t i = 0; i < row.len; i++)
		if (triggers_apply_rule(scan, &scan->changes->items[row.values[i]], site.rule,
					reason, err) < 0)
			return -1;
	if (*real && git_tree_entry_bypath(&entry, scan->tip, real) < 0)
		return 0;
	site.id = entry ? *git_tree_entry_id(entry) : *git_tree_id(scan->tip);
	if (entry && git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
		return follow_file(calls, &site, real, err);
	if (!goes_round(&hops))
		survey_add_tree(calls->survey, site.path, &site.id);
	return 0;
}

int triggers_check_references(struct scan *scan, const struct gitconfig *config, struct err *err)
{
	AUTO(survey_free) struct survey survey = { .scan = scan };
	struct calls calls = { .survey = &survey };

	survey_add_tree(&survey, "", &scan->draft->tip_tree);
	for (size_t i = 0; i < survey.links.len; i++)
		check_link(&survey, i);
	if (config)
		gitconfig_follow(config, &calls);
	for (size_t i = 0; i < survey.len && !survey.stopped && calls_can_go_on(&calls); i++)
		if (follow_site(&calls, survey.sites[i], err) < 0)
			return -1;
	return 0;
}
