/*
 * Stands in for agents and their guests. Each piece of content is a file of its own, and a set of
 * them is a mask. Commits are made in memory, and land through the inbox's own publish().
 */
#pragma once

#include "vmrun/state/project/libgit.h"
#include "vmrun/state/store/task.h"

#define FILES_MAX 64

typedef uint64_t file_set;

struct agent {
	struct task task;
	git_oid base;  /* the user's commit */
	git_oid start; /* that, or another task's latest */
	git_oid head;
	file_set loose; /* not committed */
	file_set stashed;
};

/* For the whole test, which has the user's repository in the folder "checkout". */
void agents_begin(void);
void agents_end(void);

/* For an agent whose task has just been seeded. */
void agent_start(struct agent *agent);

/* Commits the loose files. */
void agent_commit(struct agent *agent);

/* Pushes HEAD, by force if need be. */
void agent_push(const struct agent *agent, const char *branch);
void agent_delete_branch(const struct agent *agent, const char *branch);

/* As the guest does: latest, a stash and the journal. Returns the commit that is now latest. */
git_oid agent_save(const struct agent *agent);

/* The files of a commit that an agent made or was given. */
file_set files_of(const git_oid *commit);

/* The files, with their content, that a repository's refs reach whose names match glob. */
file_set files_reached(const char *git_dir, const char *glob);
