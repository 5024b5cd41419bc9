/*
 * Enters a sandbox and executes git's upload-pack or receive-pack, before reading a guest's byte.
 */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"
#include "common/sandbox/installed.h"

struct server {
	const char *command; /* "upload-pack", "receive-pack" or "pack-objects" */
	const char *inbox;
	const char *base_objects;
	const char *task_objects;
	bool partial; /* the base store lacks objects that the user's own remote promises */
};

/* Returns only on failure. */
int server_exec(const struct server *server, struct err *err);

/* The first step of server_exec(): enters a sandbox that holds git. */
int server_confine(const struct server *server, struct installed *git, unsigned protections,
		   struct err *err);
