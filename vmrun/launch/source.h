/* An existing task, as the way to a checkout and as what another task starts from. */
#pragma once

#include "vmrun/store/places.h"
#include "vmrun/store/task.h"

bool source_is_of_project(const struct places *places, const struct task *task,
			  const struct checkout *checkout);

/* Opens the checkout around dir, or the task's own if dir is NULL. It must be of its project. */
int source_open_checkout(const struct places *places, const struct task *task, const char *dir,
			 struct checkout *out, struct err *err);

/*
 * Brings the task's latest work up to date, or warns that it is not. Returns false if a save was
 * still going on at the deadline.
 */
bool source_refresh(const struct places *places, const struct task *task, int64_t deadline);

/*
 * For `run --from`: does both of the above, and sets *base, which the caller frees, to the task's
 * base or to NULL.
 */
int source_prepare(const struct places *places, const char *name, const char *dir,
		   struct checkout *checkout, char **base, struct err *err);
