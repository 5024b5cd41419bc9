/* Removes what no task needs. It never touches a running task, a disk or unfetched work. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "vmrun/state/store/places.h"

#define GC_KEEP_DAYS 30

struct gc {
	const struct places *places;
	bool dry_run;
	bool is_for_client; /* so only that client can tell whether a task's work is safe */

	/* Told of each thing that goes: kind is "task", "leftovers", "project" or "image". */
	void (*report)(void *context, const char *kind, const char *name, uint64_t bytes);
	void *context;
};

/* Reports each thing that it cannot remove, and goes on. Returns how many, or -1. */
int gc_run(const struct gc *gc, struct err *err);
