#include "vmrun/triggers/triggers.h"

#include "common/base/alloc.h"
#include "vmrun/triggers/scan.h"
#include "vmrun/triggers/treepath.h"

static void match_side(struct scan *scan, const struct change *change, const struct side *side,
		       struct matches *out)
{
	AUTO_FREE char *folded = treepath_fold(side->path);
	bool may_be_folder = side->mode == GIT_FILEMODE_LINK || side->mode == GIT_FILEMODE_COMMIT;

	(void)change;
	patterns_match(&scan->rules.patterns, folded, may_be_folder, out);
}

static int check_new_path(struct scan *scan, const struct change *change, struct err *err)
{
	struct matches matches;

	(void)err;
	match_side(scan, change, &change->new, &matches);
	for (size_t i = 0; i < matches.len; i++)
		scan_flag(scan, change, change->new.path, matches.rules[i],
			  matches.rules[i]->reason);
	return 0;
}

static void check_old_path(struct scan *scan, const struct change *change)
{
	AUTO_FREE char *moved =
		change->new.path ? xasprintf("moved to %s", change->new.path) : NULL;
	struct matches matches;

	match_side(scan, change, &change->old, &matches);
	for (size_t i = 0; i < matches.len; i++)
		if (moved || matches.rules[i]->removal)
			scan_flag(scan, change, change->old.path, matches.rules[i],
				  moved ?: "deleted");
}

static int check_paths(struct scan *scan, struct err *err)
{
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];

		if (change->new.path && check_new_path(scan, change, err) < 0)
			return -1;
		if (!change->new.path || (change->old.path && scan_is_new_path(change)))
			check_old_path(scan, change);
	}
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

int triggers_scan(const struct places *places, const struct draft *draft,
		  const struct change_list *changes, const struct checkout *checkout,
		  struct finding_list *out, struct err *err)
{
	AUTO(scan_free)
	struct scan scan = {
		.repo = draft->clone,
		.draft = draft,
		.checkout = checkout,
		.changes = changes,
	};

	*out = (struct finding_list){ 0 };
	if (rules_load(places, &scan.rules, err) < 0)
		return -1;
	if (changes->len == 0)
		return 0;
	scan_start(&scan);
	if (check_paths(&scan, err) < 0)
		return -1;
	list_findings(&scan, out);
	return 0;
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
