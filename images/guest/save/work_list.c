#include "images/guest/save/work_list.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/guest/save/repo_scan.h"

static bool is_linked_worktree(const char *dir)
{
	AUTO(repo_free) struct repo repo = { 0 };

	return repo_has(dir, ".git") &&
	       (!repo_open(dir, &repo) || !str_eq(repo.git_dir, repo.common_dir));
}

static bool has_host_as_remote(const char *dir)
{
	AUTO(repo_free) struct repo repo = { 0 };
	AUTO(remotes_free) struct remotes remotes = { 0 };

	if (repo_open(dir, &repo))
		repo_read_remotes(&repo, &remotes);
	return remotes.has_host;
}

/* If the agent has moved it, it is still the repository that pushes to the host. */
static const char *find_clone(const struct visits *visits)
{
	const struct strv *repos = &visits->search.repos;

	if (repo_has(visits->scope->clone, "."))
		return visits->scope->clone;
	for (size_t i = 0; i < repos->len; i++)
		if (has_host_as_remote(repos->items[i]) && !is_linked_worktree(repos->items[i]))
			return repos->items[i];
	return NULL;
}

static int visit_found(struct visits *visits, const char *dir, struct err *err)
{
	const char *home = visits->scope->home;
	bool is_in_home = home && path_is_within(dir, home);
	AUTO_FREE char *name = xasprintf(SURVEY_REPOS_FOLDER "%s%s", is_in_home ? "/home" : "",
					 dir + (is_in_home ? strlen(home) : 0));

	return visit_other(visits, dir, name, err);
}

/* A repository names its worktrees, so these come last, for any that it has lost track of. */
static int visit_others(struct visits *visits, struct err *err)
{
	const struct strv *repos = &visits->search.repos; /* grows meanwhile */

	for (int round = 0; round < 2; round++)
		for (size_t i = 0; i < MIN(repos->len, (size_t)SURVEY_REPOS_MAX); i++)
			if ((round > 0 || !is_linked_worktree(repos->items[i])) &&
			    visit_found(visits, repos->items[i], err) < 0)
				return -1;
	if (repos->len > SURVEY_REPOS_MAX) {
		strv_push_owned(&visits->survey->left_out,
				xasprintf("there are more than %d repositories, such as %s",
					  SURVEY_REPOS_MAX, repos->items[SURVEY_REPOS_MAX]));
		visits->survey->is_partial = true;
	}
	return 0;
}

int survey_take(struct vault *vault, const struct survey_scope *scope, struct survey *out,
		struct err *err)
{
	AUTO(visits_free)
	struct visits visits = {
		.vault = vault,
		.scope = scope,
		.survey = out,
		.search = { .home = scope->home, .clone = scope->clone, .start = scope->start },
	};
	const char *clone;

	if (scope->home)
		search_home(&visits.search);
	for (const char *const *dir = scope->temp_dirs; dir && *dir; dir++)
		search_temporary(&visits.search, *dir);
	strv_extend(&out->left_out, strv_array(&visits.search.failures));

	clone = find_clone(&visits);
	if (!clone) {
		strv_push_owned(&out->left_out, xasprintf("%s is gone", scope->clone));
		out->is_partial = true;
	}
	if ((clone && visit_clone(&visits, clone, err) < 0) || visit_others(&visits, err) < 0 ||
	    visit_home(&visits, err) < 0)
		return -1;
	/* Of two names that clash the first stays plain, and that should be the outer one. */
	tips_sort(&out->saved);
	out->left_behind = search_describe_rest(&visits.search);
	return 0;
}

void survey_print(const struct survey *survey, struct buf *out)
{
	buf_printf(out, "%s latest%s\n", survey->latest.hex, survey->is_partial ? ", in part" : "");
	tips_print(&survey->saved, out);
	tips_print(&survey->pushed, out);
}

void survey_free(struct survey *survey)
{
	tips_free(&survey->saved);
	tips_free(&survey->pushed);
	strv_free(&survey->left_out);
	free(survey->left_behind);
}
