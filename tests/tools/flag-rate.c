/*
 * flag-rate GIT_DIR: scans each of the last 100 commits that have one parent as if it were a draft,
 * with the shipped rules alone. Prints every flag, for a reader to judge, and then the totals.
 */
#include <stdio.h>

#include "common/base/cleanup.h"
#include "vmrun/review/triggers/triggers.h"

#define COMMITS 100

DEFINE_AUTO(git_revwalk, git_revwalk_free)

struct totals {
	size_t commits, flagged_commits;
	size_t files, flagged_files;
};

static int scan_commit(git_commit *commit, struct totals *totals, struct err *err)
{
	AUTO(git_commit_free_ptr) git_commit *parent = NULL;
	AUTO(change_list_free) struct change_list changes = { 0 };
	AUTO(finding_list_free) struct finding_list findings = { 0 };
	struct places places = { .config = (char *)"/nonexistent" };
	struct draft draft = { .clone = git_commit_owner(commit) };
	AUTO(triggers_free_ptr) struct triggers *triggers = triggers_open(&places, NULL, err);

	if (!triggers)
		return -1;
	if (git_commit_parent(&parent, commit, 0) < 0)
		return err_git(err, "cannot read a commit");
	draft.base_tree = *git_commit_tree_id(parent);
	draft.tip_tree = *git_commit_tree_id(commit);
	if (changes_between(draft.clone, &draft.base_tree, &draft.tip_tree, &changes, err) < 0 ||
	    triggers_find(triggers, triggers_find_overwritten, &draft, &changes, &findings, err) <
		    0)
		return -1;
	for (size_t i = 0; i < findings.len; i++)
		printf("%.8s\t%s\t%s\t%s\n", git_oid_tostr_s(git_commit_id(commit)),
		       findings.items[i].path, findings.items[i].trigger,
		       findings.items[i].reason ?: "");
	totals->commits++;
	totals->flagged_commits += findings.len > 0;
	totals->files += changes.len;
	totals->flagged_files += findings.len;
	return 0;
}

static int scan_history(const char *git_dir, struct totals *totals, struct err *err)
{
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(git_revwalk_free_ptr) git_revwalk *walk = NULL;
	git_oid id;

	if (libgit_open(git_dir, &repo, err) < 0)
		return -1;
	if (git_revwalk_new(&walk, repo) < 0 || git_revwalk_push_head(walk) < 0)
		return err_git(err, "cannot read the history");
	while (totals->commits < COMMITS && git_revwalk_next(&id, walk) == 0) {
		AUTO(git_commit_free_ptr) git_commit *commit = NULL;

		if (git_commit_lookup(&commit, repo, &id) < 0)
			return err_git(err, "cannot read a commit");
		if (git_commit_parentcount(commit) == 1 && scan_commit(commit, totals, err) < 0)
			return -1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct totals totals = { 0 };
	struct err err;

	if (argc != 2 || scan_history(argv[1], &totals, &err) < 0) {
		fprintf(stderr, "%s\n", argc != 2 ? "usage: flag-rate GIT_DIR" : err.text);
		return 1;
	}
	printf("flagged: %zu of %zu commits, %zu of %zu files\n", totals.flagged_commits,
	       totals.commits, totals.flagged_files, totals.files);
	return 0;
}
