/*
 * The throwaway repository that git serves for one connection. It starts with the task's refs and
 * no objects of its own, so no lock or half-received pack outlives the connection. Once a worker
 * has run, nothing in it is trusted.
 */
#pragma once

#include "vmrun/vm/inbox/service.h"

struct inbox {
	char *dir;
};

/* Makes an inbox under scratch_dir. Call inbox_remove() even if this fails. */
int inbox_create(const struct client *client, const char *scratch_dir, struct inbox *out,
		 struct err *err);

/* True if git began to receive objects, whether or not it kept them. */
bool inbox_was_written(const struct inbox *inbox);

void inbox_remove(struct inbox *inbox);
