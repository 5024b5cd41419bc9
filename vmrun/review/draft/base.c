/*
 * Git's merge base alone would not do. An agent that amends or resets away a commit of the user's
 * moves the merge base back, and whatever it took out of that commit would be in no diff.
 */
#include "vmrun/review/draft/base.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/draft/git_query.h"
#include "vmrun/state/project/seed.h"

/* A commit's id, and then what `git commit --amend` leaves as it was. */
#define ID_AND_AMEND_KEY "--format=%H %P %at %<(80,trunc)%ae %<(200,trunc)%s"

/* Sets *shared to the merge base of the tip and the given commits, or to NULL if there is none. */
static int find_merge_base(const struct draft *draft, const char *tip, const struct strv *given,
			   char **shared, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (given->len > 0 && git_query(draft, ARGV("merge-base", tip), given, &lines, err) < 0)
		return -1;
	*shared = lines.len > 0 ? xstrdup(lines.items[0]) : NULL;
	return 0;
}

/* Returns 1 if any given commit is in the tip's history, 0 if none is, or -1. */
static int contains_given(const struct draft *draft, const char *tip, struct err *err)
{
	AUTO_FREE char *given = xasprintf("refs/vmrun/%s/given/", draft->task.name);
	AUTO(strv_free) struct strv lines = { 0 };

	if (git_query(draft, ARGV("for-each-ref", "--count=1", "--merged", tip, given), NULL,
		      &lines, err) < 0)
		return -1;
	return lines.len > 0;
}

static bool is_amended(const char *commit, const struct strv *agent_commits)
{
	for (size_t i = 0; i < agent_commits->len; i++)
		if (str_eq(strchrnul(commit, ' '), strchrnul(agent_commits->items[i], ' ')))
			return true;
	return false;
}

/*
 * Moves *base up from the merge base to a given commit that the draft has amended. If the draft has
 * kept no given commit at all, *base becomes the oldest given one. Commits that were sent and never
 * merged are passed over.
 */
static int find_rewritten(const struct draft *draft, const char *tip, const struct strv *given,
			  char **base, struct err *err)
{
	AUTO_FREE char *limit = xasprintf("--max-count=%d", BASE_COMMITS_MAX);
	AUTO_FREE char *since = xasprintf("^%s", *base);
	AUTO(strv_free) struct strv agent_commits = { 0 };
	AUTO(strv_free) struct strv user_commits = { 0 };
	int has_base = contains_given(draft, tip, err);

	if (has_base < 0 ||
	    git_query(draft, ARGV("log", ID_AND_AMEND_KEY, limit, since, tip), NULL, &agent_commits,
		      err) < 0 ||
	    git_query(draft,
		      ARGV("log", ID_AND_AMEND_KEY, "--ancestry-path", "--date-order", "--reverse",
			   since),
		      given, &user_commits, err) < 0)
		return -1;
	for (size_t i = 0; i < user_commits.len; i++) {
		AUTO_FREE char *id = xstrndup(user_commits.items[i], OID_HEX_LEN);

		if (strv_contains(given, id) &&
		    (!has_base || is_amended(user_commits.items[i], &agent_commits))) {
			str_replace(base, id);
			has_base = true;
		}
	}
	return 0;
}

int base_find(const struct draft *draft, const char *tip, char **base, enum ancestry *ancestry,
	      struct err *err)
{
	AUTO(strv_free) struct strv given = { 0 };
	AUTO_FREE char *shared = NULL;

	*ancestry = ANCESTRY_DESCENDS;
	if (draft_list_given(draft, "", &given, err) < 0 ||
	    seed_read_base(&draft->task.project, draft->task.name, base, err) < 0 ||
	    find_merge_base(draft, tip, &given, &shared, err) < 0)
		return -1;
	if (!*base || (shared && str_eq(shared, *base)))
		return 0;
	if (!shared) {
		*ancestry = ANCESTRY_UNRELATED;
		return 0;
	}
	str_replace(base, shared);
	if (find_rewritten(draft, tip, &given, base, err) < 0)
		return -1;
	if (!str_eq(*base, shared))
		*ancestry = ANCESTRY_REWRITTEN;
	return 0;
}
