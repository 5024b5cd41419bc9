/* An existing task, as the way to a checkout and as what another task starts from. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/*
 * Opens the checkout around the current folder if that is of the task's repository, or else the
 * task's own, or else another that is left of the repository.
 */
int source_open_checkout(const struct task *task, struct checkout *out, struct err *err);

/*
 * Brings the task's latest work up to date, or warns that it is not. Returns false if a save was
 * still going on at the deadline.
 */
bool source_refresh(const struct places *places, const struct task *task, int64_t deadline);

/*
 * For `run --from`: refreshes heir->from, gives heir that task's project and base, and opens a
 * checkout: the one around dir or, if that is NULL, the task's own before any other.
 */
int source_prepare(const struct places *places, const char *dir, struct checkout *checkout,
		   struct task *heir, struct err *err);
