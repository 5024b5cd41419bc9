/* A working tree or a bare repository that is being visited, and where its commits go. */
#pragma once

#include "images/guest/save/new_commits.h"
#include "images/guest/save/repo_scan.h"
#include "images/guest/save/snapshot.h"

struct place {
	struct visits *visits;
	char *name; /* below saved/; empty for the clone */
	struct repo repo;
	struct repo files_only; /* what the snapshot is of, if git fails to compare repo with its
				   HEAD */
	struct snapshot snapshot;
	struct tips refs;
	bool is_selective; /* it has others' history too, so each commit must prove to be work */
	struct candidates candidates;
	struct place *owner; /* of a linked worktree, which takes its commits; otherwise NULL */
};

/* Returns result; but if the survey takes what it can, a failure in dir is only noted there. */
int place_tolerate(struct visits *visits, const char *dir, int result, const struct err *err);

/* Has a commit saved as name, if it is work. oid may be empty. */
void place_keep_as(struct place *place, const char *name, const char *oid);

/* The same for a commit that is known to be the task's, with the place's name before its own. */
void place_keep_own(struct place *place, const char *name, const char *oid);

/* Notes that a commit is the task's, whatever its date. */
void place_note_made(struct place *place, const char *oid);

/* "NAME@name", or just name for the clone. The caller frees it. */
char *place_qualify(const struct place *place, const char *name);

/* Keeps what the repository's branches, stashes, other refs and reflogs hold. */
int place_keep_refs(struct place *place, struct err *err);

/* A merge or a rebase holds what was uncommitted in a stash that nothing under refs/ names. */
int place_keep_autostash(struct place *place, struct err *err);

/* Reads a ref outside refs/, by its path in the .git. *out is empty if it names no commit. */
int place_read_root_ref(const struct place *place, const char *name, struct oid *out,
			struct err *err);

/* Whether the host gave this commit as the base of a submodule. Needs place_keep_refs(). */
bool place_was_given(const struct place *place, const char *oid);

/* After everything else: has those of the candidates saved that are work. */
int place_choose(struct place *place, struct err *err);

void place_free(struct place *place);
