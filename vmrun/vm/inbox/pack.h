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
	bool placed; /* by us: it was not there before */
};

/* A zeroed struct is an empty one, as is that of a push that brought no objects. */
struct pack {
	struct pack_file files[2]; /* the pack, then its index */
	size_t len;
	uint64_t bytes; /* of both */
};

/* The slow part, which needs no lock: gets the content on disk where task_objects is, unnamed. */
int pack_take(const char *inbox_dir, const char *task_objects, struct pack *out, struct err *err);

/* Fails if it would take the task past its storage. Needs the project's lock. */
int pack_check_room(const struct pack *pack, const char *task_objects, struct err *err);

/* Names the files, and returns once the names are on disk. Needs the project's lock. */
int pack_place(struct pack *pack, struct err *err);
/* Undoes as much as pack_place() did, under the same lock. */
void pack_withdraw(struct pack *pack);

void pack_free(struct pack *pack);
