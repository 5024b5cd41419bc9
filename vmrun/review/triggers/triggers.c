#include "vmrun/review/triggers/triggers.h"

#include "common/base/alloc.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/review/triggers/untracked.h"

struct triggers {
	struct scan template; /* a template for each scan, with only the rules and the checkout */
	struct gitconfig config;
	struct untracked untracked;
};

struct triggers *triggers_open(const struct places *places, const struct checkout *checkout,
			       struct err *err)
{
	AUTO(triggers_free_ptr) struct triggers *triggers = xcalloc(1, sizeof(*triggers));

	triggers->template.checkout = triggers->untracked.checkout = checkout;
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
	untracked_free(&triggers->untracked);
	free(triggers);
}

int triggers_find_overwritten(struct triggers *triggers, const char *path, char **overwritten,
			      struct err *err)
{
	return triggers->template.checkout
		       ? untracked_find_overwritten(&triggers->untracked, path, overwritten, err)
		       : 0;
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
