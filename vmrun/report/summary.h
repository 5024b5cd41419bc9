/* What `ls` and `show` say of a task: its record, and what its branches amount to. */
#pragma once

#include <jansson.h>

#include "vmrun/project/refs.h"
#include "vmrun/store/places.h"
#include "vmrun/store/task.h"

struct summary {
	struct task task;
	struct ref_list branches; /* named without TASK/ */
	uint64_t commits;         /* on those, beyond the base */
	bool unsaved;             /* its disk has, or may have, work that the bare clone lacks */
	bool unfetched;           /* a branch has work that the checkout has not fetched */
	bool picked;              /* a commit of it was picked, which counts as fetching that */
	uint64_t disk_use_bytes;  /* on the host: its disk, logs and objects */

	int guest; /* where the answer to summary_ask() will come */
	int64_t guest_deadline;
};

/* clang-format off */
#define SUMMARY_INIT { .guest = -1 }
/* clang-format on */

/* Asks a running task whether it has unsaved work. It does not wait, so that many can be asked. */
void summary_ask(struct summary *summary, const struct places *places);

/* Works out the rest, once summary->task has been read. */
int summary_fill(struct summary *summary, struct err *err);

/* A new object with the fields of `ls --json`. */
json_t *summary_json(const struct summary *summary);

/* The state with its exit code, as in "exited (1)". The caller frees it. */
char *summary_state(const struct summary *summary);

/* In one word, where its work is. */
const char *summary_work(const struct summary *summary);

void summary_free(struct summary *summary);
