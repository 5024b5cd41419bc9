#include "vmrun/review/triggers/triggers.h"

#include "common/base/alloc.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/review/triggers/untracked.h"

struct triggers {
	struct scan blank; /* with only the rules and the checkout, which each scan borrows */
	struct gitconfig config;
	struct worktree worktree;
};

struct triggers *triggers_open(const struct places *places, const struct checkout *checkout,
			       struct err *err)
{
	AUTO(triggers_free_ptr) struct triggers *triggers = xcalloc(1, sizeof(*triggers));

	triggers->blank.checkout = triggers->worktree.checkout = checkout;
	/* This loads Unicode's cases, from files that no sandbox has. */
	free(treepath_fold("\u00c9"));
	if (rules_load(places, &triggers->blank.rules, err) < 0 ||
	    (checkout && gitconfig_read(&triggers->blank, &triggers->config, err) < 0))
		return NULL;
	return take_ptr(&triggers);
}

void triggers_free(struct triggers *triggers)
{
	rules_free(&triggers->blank.rules);
	gitconfig_free(&triggers->config);
	worktree_free(&triggers->worktree);
	free(triggers);
}

int triggers_find_victim(struct triggers *triggers, const char *path, char **victim,
			 struct err *err)
{
	return triggers->blank.checkout
		       ? worktree_find_victim(&triggers->worktree, path, victim, err)
		       : 0;
}

static int check_overwrites(struct scan *scan, struct triggers *triggers, victim_fn *find_victim,
			    struct err *err)
{
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		AUTO_FREE char *victim = NULL;
		AUTO_FREE char *reason = NULL;

		if (change_is_new_path(change) &&
		    find_victim(triggers, change->new.path, &victim, err) < 0)
			return -1;
		if (!victim)
			continue;
		reason = xasprintf("you have %s as an ignored or untracked file, and a merge would "
				   "overwrite it",
				   victim);
		scan_flag_check(scan, change, CHECK_OVERWRITE, reason);
	}
	return 0;
}

static int run_checks(struct scan *scan, const struct gitconfig *config, struct err *err)
{
	if (triggers_check_paths(scan, err) < 0 || triggers_check_content(scan, err) < 0 ||
	    triggers_check_references(scan, scan->checkout ? config : NULL, err) < 0)
		return -1;
	triggers_check_folders(scan);

	/* What was not read could call any of them. */
	for (size_t i = 0; scan->incomplete && i < scan->changes->len; i++)
		scan_flag_check(scan, &scan->changes->items[i], CHECK_INCOMPLETE, scan->incomplete);
	return 0;
}

static char *join_reasons(const struct verdict *verdict)
{
	struct buf text = { 0 };

	for (size_t check = 0; check < CHECK_COUNT; check++)
		if (verdict->reasons[check].text)
			buf_printf(&text, "%s%s", text.len > 0 ? "; " : "",
				   verdict->reasons[check].text);
	return text.data;
}

static void list_findings(const struct scan *scan, struct finding_list *out)
{
	out->items = xcalloc(scan->changes->len, sizeof(*out->items));
	for (size_t trigger = 0; trigger < scan->rules.triggers.len; trigger++) {
		for (size_t i = 0; i < scan->changes->len; i++) {
			const struct verdict *verdict = &scan->verdicts[i];

			if (!verdict->rule || verdict->rule->trigger != trigger)
				continue;
			out->items[out->len++] = (struct finding){
				.change = i,
				.path = xstrdup(verdict->path),
				.trigger = xstrdup(scan->rules.triggers.items[trigger]),
				.reason = join_reasons(verdict),
			};
		}
	}
}

int triggers_find(struct triggers *triggers, victim_fn *find_victim, const struct draft *draft,
		  const struct change_list *changes, struct finding_list *out, struct err *err)
{
	AUTO(scan_free) struct scan scan = triggers->blank;

	scan.repo = draft->clone;
	scan.draft = draft;
	scan.changes = changes;
	*out = (struct finding_list){ 0 };
	if (changes->len == 0)
		return 0;
	if (scan_start(&scan, err) < 0 ||
	    (scan.checkout && check_overwrites(&scan, triggers, find_victim, err) < 0) ||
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
