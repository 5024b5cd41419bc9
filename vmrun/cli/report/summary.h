/* What `ls` and `show` say of a task: its record, and whether its work is saved and fetched. */
#pragma once

#include <jansson.h>

#include "vmrun/state/store/places.h"
#include "vmrun/state/work/work.h"

struct summary {
	struct task task;
	struct work work;
	bool unsaved;            /* its disk has, or may have, work that the bare clone lacks */
	uint64_t disk_use_bytes; /* on the host: its disk, logs and objects */

	int guest; /* where the answer to summary_ask() will come */
	int64_t guest_deadline;
};

/* clang-format off */
#define SUMMARY_INIT { .guest = -1 }
/* clang-format on */

/* Asks a running task whether it has unsaved work. It does not wait, so that many can be asked. */
void summary_ask(struct summary *summary, const struct places *places);

/* Waits for the answer to summary_ask(), and sets unsaved and task.save_error from it. */
void summary_take_answer(struct summary *summary);

/* Takes the answer, and reads the disk use and the work. summary must not move afterwards. */
int summary_fill(struct summary *summary, const struct places *places, struct err *err);

/* Asks the checkouts which work they have fetched, for many tasks at once. */
void summary_ask_checkouts(struct summary *summaries, size_t len);

/* Warns if the last save failed, or if the task ended without saving. */
void summary_warn_of_unsaved(const struct task *task);

/* A new object with the fields of `ls --json`. */
json_t *summary_json(const struct summary *summary);

/* The state with its exit code, as in "exited (1)". The caller frees it. */
char *summary_state(const struct summary *summary);

/* Where the work is, in one word: unsaved, unfetched, picked, fetched or none. */
const char *summary_work(const struct summary *summary);

void summary_free(struct summary *summary);
