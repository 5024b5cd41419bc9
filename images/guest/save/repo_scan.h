/*
 * Finds the work in one repository, for work_list.c. repo_scan.c looks at its working trees and the
 * repositories inside them, and repo_refs.c at its refs, stashes and reflogs.
 */
#pragma once

#include "images/guest/save/folder_search.h"
#include "images/guest/save/new_commits.h"
#include "images/guest/save/snapshot.h"
#include "images/guest/save/work_list.h"

#define REPO_SCAN_DEPTH_MAX 16 /* of repositories inside one another */

/* What the scans of all repositories share. */
struct scanner {
	struct save_repo *save_repo;
	const struct work_scope *scope;
	struct work_list *work;      /* the result */
	struct folder_search search; /* a scan adds any further repository that it comes upon */
	struct strset seen;          /* working trees and .git folders that have been scanned */
	struct strset safe;          /* commits that are being saved, or that a remote has */
	int depth;
};

/* The scan of one working tree or bare repository. */
struct repo_scan {
	struct scanner *scanner;
	char *name; /* of its branch below saved/; empty for the task's clone */
	struct repo repo;
	struct repo files_only; /* stands in for repo if `git status` fails there */
	struct snapshot snapshot;
	struct ref_list refs;
	bool has_foreign_history; /* it is not the task's clone, so not every commit is work */
	struct candidates candidates;
	struct repo_scan *owner; /* for a linked worktree, the scan of its repository; else NULL */
};

/* Scans the task's clone, which gives work->latest. */
int repo_scan_clone(struct scanner *scanner, const char *top, struct err *err);
/* Scans any other working tree or bare repository, unless it has been seen. */
int repo_scan_other(struct scanner *scanner, const char *dir, const char *name, struct err *err);
/* Makes one commit of scanner->search.home_files. */
int repo_scan_home(struct scanner *scanner, struct err *err);

/* After a failure in dir: in a best-effort scan, notes it as left out and returns 0. Else -1. */
int scanner_tolerate(struct scanner *scanner, const char *dir, const struct err *err);

/* The rest is in repo_refs.c. */

/* "REPO@name", or only name for the task's clone. The caller frees it. */
char *repo_refs_name(const struct repo_scan *scan, const char *name);

/* Has a commit saved under name, if it is work. An empty oid is ignored. */
void repo_refs_keep(struct repo_scan *scan, const char *name, const char *oid);
/* Notes that the task made this commit, however old its date is. */
void repo_refs_note_own(struct repo_scan *scan, const char *oid);
/* Both of these, under repo_refs_name(name). */
void repo_refs_keep_own(struct repo_scan *scan, const char *name, const char *oid);

/* Keeps the commits of the repository's branches, stashes, other refs and reflogs. */
int repo_refs_keep_all(struct repo_scan *scan, struct err *err);
/* Keeps what an unfinished merge or rebase has stashed, which nothing under refs/ names. */
int repo_refs_keep_autostash(struct repo_scan *scan, struct err *err);

/* Reads a ref outside refs/, such as HEAD. *out is empty if it holds no commit id. */
int repo_refs_read_root(const struct repo_scan *scan, const char *name, struct oid *out,
			struct err *err);
/* Whether the host gave this commit as a submodule's base. Call repo_refs_keep_all() first. */
bool repo_refs_is_host_base(const struct repo_scan *scan, const char *oid);
