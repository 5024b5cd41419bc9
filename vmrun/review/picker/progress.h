/*
 * An unfinished pick, kept in TASK/picks/ID/ for each branch of a task: its commit, its choices,
 * splits, edits and messages, and the flagged files that the user said yes to.
 */
#pragma once

#include <jansson.h>

#include "vmrun/review/picker/notes.h"

struct progress {
	char *dir;
	int lock;

	char *commit;   /* the commit that the choices were made on; NULL if there are none */
	char *reviewed; /* the commit last reviewed at that time, or NULL */
	int last_commit;
	struct strv accepted;
	struct notes notes; /* which progress_forget() leaves alone */
	json_t *record;     /* as it was read */
};

/* clang-format off */
#define PROGRESS_INIT { .lock = -1, .last_commit = 1 }
/* clang-format on */

/* Locks out other picks of this branch, and reads the saved pick or, with restart, deletes it. */
int progress_open(const struct draft *draft, bool restart, struct progress *out, struct err *err);
void progress_free(struct progress *progress);

/* Puts the saved choices into pick. Returns how many were lost because their items have changed. */
size_t progress_restore(const struct progress *progress, struct pick *pick);

/* Returns once everything is on disk. */
int progress_save(struct progress *progress, const struct pick *pick, struct err *err);
int progress_forget(const struct progress *progress, struct err *err);

/* A yes covers one flagged file with exactly this content and mode. */
void progress_accept(struct progress *progress, const struct item *item);
bool progress_needs_yes(const struct progress *progress, const struct item *item);

/* The private folder for editors. The caller frees it. */
char *progress_editor_dir(const struct progress *progress);
