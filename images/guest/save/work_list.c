#include "images/guest/save/work_list.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/guest/save/repo_scan.h"

static void scanner_free(struct scanner *scanner)
{
	folder_search_free(&scanner->search);
	strset_free(&scanner->seen);
	strset_free(&scanner->safe);
}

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

/* If the agent has moved the clone, it is the repository that has the host as a remote. */
static const char *find_clone(const struct scanner *scanner)
{
	const struct strv *repos = &scanner->search.repos;

	if (repo_has(scanner->scope->clone, "."))
		return scanner->scope->clone;
	for (size_t i = 0; i < repos->len; i++)
		if (has_host_as_remote(repos->items[i]) && !is_linked_worktree(repos->items[i]))
			return repos->items[i];
	return NULL;
}

static int scan_found(struct scanner *scanner, const char *dir, struct err *err)
{
	const char *home = scanner->scope->home;
	bool is_in_home = home && path_is_within(dir, home);
	AUTO_FREE char *name = xasprintf(WORK_REPOS_FOLDER "%s%s", is_in_home ? "/home" : "",
					 dir + (is_in_home ? strlen(home) : 0));

	return repo_scan_other(scanner, dir, name, err) < 0 ? scanner_tolerate(scanner, dir, err)
							    : 0;
}

/* A repository's scan covers its worktrees. A second round takes any that git has lost track of. */
static int scan_others(struct scanner *scanner, struct err *err)
{
	const struct strv *repos = &scanner->search.repos; /* grows meanwhile */

	for (int round = 0; round < 2; round++)
		for (size_t i = 0; i < MIN(repos->len, (size_t)WORK_REPOS_MAX); i++)
			if ((round > 0 || !is_linked_worktree(repos->items[i])) &&
			    scan_found(scanner, repos->items[i], err) < 0)
				return -1;
	if (repos->len > WORK_REPOS_MAX) {
		strv_push_owned(&scanner->work->left_out,
				xasprintf("there are more than %d repositories, such as %s",
					  WORK_REPOS_MAX, repos->items[WORK_REPOS_MAX]));
		scanner->work->is_partial = true;
	}
	return 0;
}

int work_list_find(struct save_repo *save_repo, const struct work_scope *scope,
		   struct work_list *out, struct err *err)
{
	AUTO(scanner_free)
	struct scanner scanner = {
		.save_repo = save_repo,
		.scope = scope,
		.work = out,
		.search = { .home = scope->home, .clone = scope->clone, .start = scope->start },
	};
	const char *clone;

	if (scope->home)
		folder_search_home(&scanner.search);
	for (const char *const *dir = scope->temp_dirs; dir && *dir; dir++)
		folder_search_temporary(&scanner.search, *dir);
	strv_extend(&out->left_out, strv_array(&scanner.search.failures));

	clone = find_clone(&scanner);
	if (!clone) {
		strv_push_owned(&out->left_out, xasprintf("%s is gone", scope->clone));
		out->is_partial = true;
	} else if (repo_scan_clone(&scanner, clone, err) < 0 &&
		   scanner_tolerate(&scanner, clone, err) < 0) {
		return -1;
	}
	if (scan_others(&scanner, err) < 0)
		return -1;
	if (scanner.search.home_files.len > 0 && repo_scan_home(&scanner, err) < 0 &&
	    scanner_tolerate(&scanner, scope->home, err) < 0)
		return -1;
	/* If two names clash, the later gets a hash. Sorting makes that the inner repository's. */
	ref_list_sort(&out->saved);
	out->left_behind = folder_search_describe_skipped(&scanner.search);
	return 0;
}

void work_list_free(struct work_list *work)
{
	ref_list_free(&work->saved);
	ref_list_free(&work->origin_refs);
	strv_free(&work->left_out);
	free(work->left_behind);
}
