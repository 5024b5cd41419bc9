/* What `ls` and `show` say of a task: its record, and what its branches amount to. */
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

/* Waits for that answer, which sets unsaved and task.save_error. */
void summary_take_answer(struct summary *summary);

/* Does so too, and works out the rest but for what was fetched. summary must not move after it. */
int summary_fill(struct summary *summary, const struct places *places, struct err *err);

/* Finds what was fetched, for many at once. */
void summary_ask_checkouts(struct summary *summaries, size_t len);

/* Says so if a save has failed, or if the task ended without one. */
void summary_warn_of_unsaved(const struct task *task);

/* A new object with the fields of `ls --json`. */
json_t *summary_json(const struct summary *summary);

/* The state with its exit code, as in "exited (1)". The caller frees it. */
char *summary_state(const struct summary *summary);

/* In one word, where its work is. */
const char *summary_work(const struct summary *summary);

void summary_free(struct summary *summary);
