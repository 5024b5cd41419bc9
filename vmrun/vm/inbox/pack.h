/*
 * Moves a push's pack from the inbox into the task's object folder, without looking inside it.
 * The worker may still be changing the inbox, so each file is opened once, through no symlink,
 * and from then on is known only by its descriptor.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/err.h"

struct pack_file {
	int fd;
	char *path;  /* where it belongs */
	bool placed; /* we linked it: it was not there before */
};

/* A zeroed struct is empty, which also stands for a push that brought no objects. */
struct pack {
	struct pack_file files[2]; /* the pack, then its index */
	size_t len;
	uint64_t bytes; /* of both */
};

/*
 * The slow part, which needs no lock: opens the inbox's pack, copies it if it is on another mount
 * than task_objects, and syncs it. It has no name in task_objects until pack_place().
 */
int pack_take(const char *inbox_dir, const char *task_objects, struct pack *out, struct err *err);

/* Fails if the pack would put the task over its storage limit. Needs the project's lock. */
int pack_check_room(const struct pack *pack, const char *task_objects, struct err *err);

/* Links the files into place, and returns once that is on disk. Needs the project's lock. */
int pack_place(struct pack *pack, struct err *err);
/* Undoes as much as pack_place() did, under the same lock. */
void pack_withdraw(struct pack *pack);

void pack_free(struct pack *pack);
