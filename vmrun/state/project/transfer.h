/*
 * Takes objects out of a repository as a list, then as a pack. Unlike `git fetch`, that works from
 * shallow and partial clones, follows no setting to a network, and writes nothing at the source.
 */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/project.h"

/* Returns an empty file with no name. It is on the project's disk, since it may be large. */
int transfer_scratch(const struct project *project, struct err *err);

/*
 * Appends to the file list what rev-list prints, given options, for revs: lines of "ID" to start
 * from and "^ID" to stop at. An id that the repository lacks is skipped.
 */
int transfer_list(const struct project *project, const struct git *from, const char *const *options,
		  const char *revs, int list, struct err *err);

/* Writes the objects in list to the file pack. No delta in it needs an object from outside. */
int transfer_pack(const struct git *from, int list, int pack, struct err *err);

/* Copies all that revs reach from one repository into another, as a pack. */
int transfer_copy(const struct project *project, const struct git *from, const char *revs,
		  const struct git *to, struct err *err);

/* transfer_copy() into a task's object folder. Returns once the pack is on disk. */
int transfer_to_task(const struct project *project, const struct git *from, const char *revs,
		     const char *task, struct err *err);

bool transfer_is_empty(int file);
