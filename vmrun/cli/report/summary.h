/* What `ls` and `show` say of a task: its record, and whether its work is saved and fetched. */
#pragma once

#include <jansson.h>

#include "vmrun/state/store/activity.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/state/work/work.h"

struct summary {
	const struct task *task;
	struct work work;
	struct activity activity;
	struct prompts prompts;
	char *title; /* or NULL */
	size_t messages_waiting;
	uint64_t disk_use_bytes; /* on the host: its disk, logs and objects */
};

struct summaries {
	struct summary *items;
	size_t len;
};

/*
 * Only the guest knows whether a running task has unsaved work, and whether its periodic saves
 * succeed. Asks all guests at once, and updates each task's unsaved, save_error and shortages.
 * Other machines are asked meanwhile, for all the status of their tasks.
 */
void summary_ask_guests(const struct places *places, struct task *tasks, size_t len);

/*
 * Sums up each task, which must outlive *out. If the work of a task cannot be read, prints why,
 * goes on with the others, and returns false.
 */
bool summaries_read(const struct places *places, struct task *tasks, size_t len,
		    struct summaries *out);
void summaries_free(struct summaries *summaries);

/* Warns if the last save failed, or if the task ended without saving. */
void summary_warn_of_unsaved(const struct task *task);

/* A new object with the fields of `ls --json`. */
json_t *summary_json(const struct summary *summary);

/* The state with its exit code, as in "exited (1)". The caller frees it. */
char *summary_state(const struct task *task);

/* Where the work is, in one word: unsaved, unfetched, picked, fetched or none. */
const char *summary_work(const struct summary *summary);
