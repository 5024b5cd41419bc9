/*
 * The base store's packs. Running guests read them at any moment, so a pack appears only when it
 * is whole, and no object ever goes. All of these need the import lock.
 */
#pragma once

#include "vmrun/checkout/git.h"
#include "vmrun/project/project.h"

#define PACKS_MERGE_ABOVE 32
#define PACKS_RETIRE_AFTER_S 60

/* Adds a pack of the objects in the file list, and returns once it is on disk. */
int packs_add(const struct project *project, const struct git *from, int list, struct err *err);

/* Clears what a killed import left, and keeps the number of packs down. */
int packs_tidy(const struct project *project, struct err *err);
