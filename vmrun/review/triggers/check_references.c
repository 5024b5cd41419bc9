/* Where the tip's symlinks and trigger files lead, whether or not they changed themselves. */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

static struct multimap_row changes_at(const struct scan *scan, const char *path)
{
	AUTO_FREE char *folded = treepath_fold(path);

	return multimap_get(&scan->by_path, folded);
}

static void flag_links(struct scan *scan, const struct strv *followed, const struct rule *rule,
		       const char *reason)
{
	for (size_t i = 0; i < followed->len; i++) {
		struct multimap_row row = changes_at(scan, followed->items[i]);

		for (size_t j = 0; j < row.len; j++)
			scan_flag(scan, row.values[j], change_path(row.values[j]), rule, reason);
	}
}

/*
 * An unchanged symlink can come to lead outside through a new symlink, so every symlink is checked.
 */
static void check_link(struct referrers *referrers, size_t index)
{
	const char *path = referrers->links.items[index], *target = referrers->targets.items[index];
	AUTO(strv_free) struct strv followed = { 0 };
	AUTO_FREE char *end = referrers_resolve(referrers, path, &followed);
	AUTO_FREE char *folded = treepath_fold(end ?: "");
	AUTO_FREE char *fenced = xasprintf("/%s/", folded);
	AUTO_FREE char *reason = NULL;

	if (end && !strstr(fenced, "/.git/"))
		return;
	reason = xasprintf("the symlink %s -> %s %s", path, target,
			   end ? "enters .git" : "leaves the tree, or loops");
	flag_links(referrers->scan, &followed, referrers->scan->rules.by_check[CHECK_SYMLINK],
		   reason);
}

static void follow_text(struct referrers *referrers, struct caller caller)
{
	const struct schema *schema = caller.rule->schema;
	AUTO(json_decref_ptr) json_t *document = NULL;
	AUTO(json_decref_ptr) json_t *found = NULL;
	AUTO(buf_free) struct buf commands = { 0 };

	if (format_has_keys(schema->format))
		document = document_parse(schema->format, caller.text);
	loaded_files_flag(referrers, &caller, document);
	if (document || caller.rule->follow == FOLLOW_NOTHING)
		referrers->bytes += caller.text.left;
	if (caller.rule->follow == FOLLOW_NOTHING)
		return;
	if (document && schema->commands.len > 0) {
		found = document_find(document, &schema->commands);
		document_list(found, &commands);
		if (caller.rule->check == CHECK_PACKAGE_JSON)
			package_scripts_add(document, &commands);
		caller.text = cursor_over(commands.data, commands.len);
	}
	called_files_flag(referrers, &caller);
}

static int follow_file(struct referrers *referrers, const struct trigger_file *file,
		       const char *real_path, struct err *err)
{
	struct side side = { .path = file->path, .id = file->id, .mode = GIT_FILEMODE_BLOB };
	AUTO(content_free) struct content content = { 0 };
	AUTO_FREE char *folder = treepath_folder(file->path);
	AUTO_FREE char *real_folder = treepath_folder(real_path);
	struct caller caller = { .name = file->path, .folder = folder, .rule = file->rule };
	struct scan *scan = referrers->scan;

	if (!rule_follows_references(file->rule))
		return 0;
	if (content_load(scan->repo, &side, &content, err) < 0)
		return -1;
	if (content.kind == CONTENT_TOO_LARGE && !scan->incomplete)
		scan->incomplete = xasprintf("%s is too large to see what it calls", file->path);
	caller.text = content.bytes;
	follow_text(referrers, caller);
	caller.folder = real_folder;
	if (!str_eq(folder, real_folder))
		follow_text(referrers, caller);
	return 0;
}

/* A link to a folder above itself would be walked for ever. */
static bool has_loop(const struct strv *followed)
{
	for (size_t i = 1; i < followed->len; i++)
		for (size_t j = 0; j < i; j++)
			if (str_eq(followed->items[i], followed->items[j]))
				return true;
	return false;
}

/* file is passed by value, since a symlink to a folder adds to the list that holds it. */
static int follow_trigger_file(struct referrers *referrers, struct trigger_file file,
			       struct err *err)
{
	struct scan *scan = referrers->scan;
	AUTO(strv_free) struct strv followed = { 0 };
	AUTO_FREE char *real = referrers_resolve(referrers, file.path, &followed);
	AUTO_FREE char *reason = xasprintf("is also %s, through a symlink", file.path);
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;
	struct multimap_row row;

	if (followed.len == 0)
		return follow_file(referrers, &file, file.path, err);
	flag_links(scan, &followed, file.rule, reason);
	if (!real)
		return 0;
	row = changes_at(scan, real);
	for (size_t i = 0; i < row.len; i++)
		if (triggers_apply_rule(scan, row.values[i], file.rule, reason, err) < 0)
			return -1;
	if (*real && git_tree_entry_bypath(&entry, scan->tip, real) < 0)
		return 0;
	file.id = entry ? *git_tree_entry_id(entry) : *git_tree_id(scan->tip);
	if (entry && git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
		return follow_file(referrers, &file, real, err);
	if (!has_loop(&followed))
		referrers_add_tree(referrers, file.path, &file.id);
	return 0;
}

int triggers_check_references(struct scan *scan, const struct gitconfig *config, struct err *err)
{
	AUTO(referrers_free) struct referrers referrers = { .scan = scan };

	referrers_add_tree(&referrers, "", &scan->draft->tip_tree);
	for (size_t i = 0; i < referrers.links.len; i++)
		check_link(&referrers, i);
	for (size_t i = 0; i < config->len; i++)
		called_files_flag(&referrers, &config->callers[i]);
	for (size_t i = 0;
	     i < referrers.len && !referrers.stopped && referrers_within_limits(&referrers); i++)
		if (follow_trigger_file(&referrers, referrers.files[i], err) < 0)
			return -1;
	return 0;
}
