#include "vmrun/review/triggers/triggers.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/os/dir.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/state/checkout/git.h"

struct triggers {
	struct scan template; /* a template for each scan, with only the rules and the checkout */
	struct gitconfig config;
	/* What is known so far of the checkout's files. Only their names are read. */
	struct strset folders; /* paths known to be folders, and not symlinks */
	struct strset tracked;
	bool has_tracked;
};

struct triggers *triggers_open(const struct places *places, const struct checkout *checkout,
			       struct err *err)
{
	AUTO(triggers_free_ptr) struct triggers *triggers = xcalloc(1, sizeof(*triggers));

	triggers->template.checkout = checkout;
	/* Load Unicode's case tables now, since the sandbox lacks their files. */
	free(treepath_fold("\u00c9"));
	if (rules_load(places, &triggers->template.rules, err) < 0 ||
	    (checkout && gitconfig_read(&triggers->template, &triggers->config, err) < 0))
		return NULL;
	return take_ptr(&triggers);
}

void triggers_free(struct triggers *triggers)
{
	rules_free(&triggers->template.rules);
	gitconfig_free(&triggers->config);
	strset_free(&triggers->folders);
	strset_free(&triggers->tracked);
	free(triggers);
}

/* Returns 0 if nothing is at path. */
static mode_t mode_of(const struct triggers *triggers, const char *path)
{
	AUTO_FREE char *full = treepath_join(triggers->template.checkout->top, path);
	struct stat st;

	return lstat(full, &st) == 0 ? st.st_mode : 0;
}

/* What is at path, or stands where one of its folders must be; NULL if the way is free. */
static char *find_obstacle(struct triggers *triggers, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);
		mode_t mode;

		if (strset_has(&triggers->folders, folder))
			continue;
		mode = mode_of(triggers, folder);
		if (!S_ISDIR(mode))
			return mode ? take_ptr(&folder) : NULL;
		strset_add(&triggers->folders, folder);
	}
	return mode_of(triggers, path) ? xstrdup(path) : NULL;
}

static int read_tracked(struct triggers *triggers, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	struct cursor paths;

	git_for_checkout(triggers->template.checkout, &git);
	if (git_run(&git, ARGV("ls-files", "-z", "--sparse"), &io, err) < 0)
		return err_wrap(err, "cannot list the checkout's files");
	paths = cursor_over(io.out.data, io.out.len);
	for (const char *path; cursor_string(&paths, &path);)
		strset_add(&triggers->tracked, path);
	triggers->has_tracked = true;
	return 0;
}

/* The first untracked file at or below path, or NULL. A folder that cannot be read is one. */
static char *find_untracked(const struct triggers *triggers, const char *path)
{
	AUTO_FREE char *full = treepath_join(triggers->template.checkout->top, path);
	AUTO_WALK FTS *tree = dir_walk(full, 0);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		AUTO_FREE char *below = xasprintf("%s%s", path, entry->fts_path + strlen(full));

		if (strset_has(&triggers->tracked, below))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			return take_ptr(&below);
	}
	return tree ? NULL : xstrdup(path);
}

/*
 * Git silently overwrites an ignored file when a merge brings a file of the same name. No symlink
 * is followed here: a symlink in place of a new file's folder would itself be replaced.
 * path is untrusted.
 */
int triggers_find_overwritten(struct triggers *triggers, const char *path, char **overwritten,
			      struct err *err)
{
	AUTO_FREE char *fenced = xasprintf("/%s/", path);
	bool is_inside = !strstr(fenced, "//") && !strstr(fenced, "/../");
	AUTO_FREE char *obstacle =
		is_inside && triggers->template.checkout ? find_obstacle(triggers, path) : NULL;

	if (!obstacle)
		return 0;
	if (!triggers->has_tracked && read_tracked(triggers, err) < 0)
		return -1;
	*overwritten = find_untracked(triggers, obstacle);
	return 0;
}

static int check_overwrites(struct scan *scan, struct triggers *triggers,
			    find_overwritten_fn *find_overwritten, struct err *err)
{
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		AUTO_FREE char *overwritten = NULL;
		AUTO_FREE char *reason = NULL;

		if (change_is_new_path(change) &&
		    find_overwritten(triggers, change->new.path, &overwritten, err) < 0)
			return -1;
		if (!overwritten)
			continue;
		reason = xasprintf("you have %s as an ignored or untracked file, and a merge would "
				   "overwrite it",
				   overwritten);
		scan_flag_check(scan, change, CHECK_OVERWRITE, reason);
	}
	return 0;
}

static int run_checks(struct scan *scan, const struct gitconfig *config, struct err *err)
{
	if (triggers_check_paths(scan, err) < 0 || triggers_check_content(scan, err) < 0 ||
	    triggers_check_references(scan, config, err) < 0)
		return -1;
	triggers_check_folders(scan);

	/* A file that was not read could call any of the changed files. */
	for (size_t i = 0; scan->incomplete && i < scan->changes->len; i++)
		scan_flag_check(scan, &scan->changes->items[i], CHECK_INCOMPLETE, scan->incomplete);
	return 0;
}

static char *join_reasons(const struct change_flags *flags)
{
	struct buf text = { 0 };

	for (size_t check = 0; check < CHECK_COUNT; check++)
		if (flags->reasons[check].text)
			buf_printf(&text, "%s%s", text.len > 0 ? "; " : "",
				   flags->reasons[check].text);
	return text.data;
}

static void list_findings(const struct scan *scan, struct finding_list *out)
{
	out->items = xcalloc(scan->changes->len, sizeof(*out->items));
	for (size_t trigger = 0; trigger < scan->rules.triggers.len; trigger++) {
		for (size_t i = 0; i < scan->changes->len; i++) {
			const struct change_flags *flags = &scan->flags[i];

			if (!flags->rule || flags->rule->trigger != trigger)
				continue;
			out->items[out->len++] = (struct finding){
				.change = i,
				.path = xstrdup(flags->path),
				.trigger = xstrdup(scan->rules.triggers.items[trigger]),
				.reason = join_reasons(flags),
				.rank = trigger,
			};
		}
	}
}

int triggers_find(struct triggers *triggers, find_overwritten_fn *find_overwritten,
		  const struct draft *draft, const struct change_list *changes,
		  struct finding_list *out, struct err *err)
{
	AUTO(scan_free) struct scan scan = triggers->template;

	scan.repo = draft->clone;
	scan.draft = draft;
	scan.changes = changes;
	*out = (struct finding_list){ 0 };
	if (changes->len == 0)
		return 0;
	if (scan_start(&scan, err) < 0 ||
	    (scan.checkout && check_overwrites(&scan, triggers, find_overwritten, err) < 0) ||
	    run_checks(&scan, &triggers->config, err) < 0)
		return -1;
	list_findings(&scan, out);
	return 0;
}

bool flag_set_add(struct strset *flags, const char *path, const char *trigger)
{
	AUTO_FREE char *key = xasprintf("%s\n%s", trigger, path);

	return strset_add(flags, key);
}

void finding_list_free(struct finding_list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		free(list->items[i].path);
		free(list->items[i].trigger);
		free(list->items[i].reason);
	}
	free(list->items);
	*list = (struct finding_list){ 0 };
}
