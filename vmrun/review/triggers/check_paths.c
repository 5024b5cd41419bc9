/* Matches each changed path against the rules. */
#include "common/base/alloc.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

int triggers_apply_rule(struct scan *scan, const struct change *change, const struct rule *rule,
			const char *reason, struct err *err)
{
	AUTO(content_free) struct content old = { 0 };
	AUTO(content_free) struct content new = { 0 };
	AUTO_FREE char *difference = NULL;

	if (!manifests_checks_content(rule) || !change->new.path) {
		scan_flag(scan, change, change_path(change), rule, reason);
		return 0;
	}
	/*
	 * Under its old name the file may have had no effect, so after a rename all of its content
	 * counts as new.
	 */
	if ((!change_is_new_path(change) &&
	     content_load(scan->repo, &change->old, &old, err) < 0) ||
	    content_load(scan->repo, &change->new, &new, err) < 0)
		return -1;
	if (new.kind != CONTENT_TEXT || change->new.mode == GIT_FILEMODE_LINK)
		difference = xstrdup("its content cannot be checked");
	else
		difference = manifests_compare(rule, old.bytes, new.bytes);
	if (difference)
		scan_flag(scan, change, change->new.path, rule, *difference ? difference : reason);
	return 0;
}

static void match_side(const struct scan *scan, const struct side *side, struct matches *out)
{
	AUTO_FREE char *folded = treepath_fold(side->path);
	bool may_be_folder = side->mode == GIT_FILEMODE_LINK || side->mode == GIT_FILEMODE_COMMIT;

	patterns_match(&scan->rules.patterns, folded, may_be_folder, out);
}

static void check_old_path(struct scan *scan, const struct change *change)
{
	const char *new_path = change->new.path;
	AUTO_FREE char *reason = new_path ? xasprintf("moved to %s", new_path) : xstrdup("deleted");
	/* A pick can take the edits and leave the move, so that they land under the old name. */
	bool edited = !git_oid_equal(&change->old.id, &change->new.id);
	struct matches matches;

	match_side(scan, &change->old, &matches);
	for (size_t i = 0; i < matches.len; i++) {
		const struct rule *rule = matches.rules[i];

		if (rule->removal || (new_path && (edited || !manifests_checks_content(rule))))
			scan_flag(scan, change, change->old.path, rule, reason);
	}
}

int triggers_check_paths(struct scan *scan, struct err *err)
{
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		struct matches matches = { 0 };

		if (change->new.path)
			match_side(scan, &change->new, &matches);
		for (size_t j = 0; j < matches.len; j++)
			if (triggers_apply_rule(scan, change, matches.rules[j],
						matches.rules[j]->reason, err) < 0)
				return -1;
		if (!change->new.path || change_is_rename(change))
			check_old_path(scan, change);
	}
	return 0;
}
