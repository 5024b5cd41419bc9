/* A checkout and its project, with the state in a folder whose name git has to quote. */
#pragma once

#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/project/seed.h"

struct fixture {
	struct checkout checkout;
	struct project project;
	enum seed_changes changes; /* for the next launch */
	const char *from;
	struct msg clone; /* from the last launch */
	struct buf notes;
};

/* Makes the repository "origin", whose three commits change in/file, out/file and top. */
void fixture_origin(void);
/* Clones it as "repo", with options. */
void fixture_clone(const char *const *options);
/* Sets up in "repo" every hook and setting that vmrun must not obey. Those that run make "ran". */
void fixture_set_traps(void);

void fixture_open(struct fixture *fixture, const char *dir);
/* Seeds a task at rev, which may be NULL, and returns as seed_task() does. */
int fixture_launch(struct fixture *fixture, const char *task, const char *rev);
/* Stores a commit that adds one file to parent as the task's branch, and returns its id. */
const char *fixture_push(const struct fixture *fixture, const char *task, const char *branch,
			 const char *parent);
/* Sets or, with an empty id, deletes one ref of the bare clone. */
void fixture_set_ref(const struct fixture *fixture, const char *name, const char *id);

size_t fixture_count_packs(const struct fixture *fixture);
void fixture_free(struct fixture *fixture);
