/* Turns the MACHINE of `run --on` into ssh destinations. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/task/settings/machines.h"

/*
 * Appends a destination for each of count tasks of that size. A name that the settings lack is its
 * own destination. For a name with several, all are asked, and each task gets the one that then has
 * most room: its free memory, less what our tasks there may still take.
 */
int pool_place(const struct places *places, const struct machines *machines, const char *name,
	       uint64_t memory_bytes, size_t count, struct strv *out, struct err *err);
