/*
 * Confines the calling process, and all that it starts: new user, mount, network, IPC and UTS
 * namespaces, a root that holds only what is listed, no capabilities and no way to gain any.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/err.h"

struct sandbox_bind {
	const char *source; /* a folder, a file or a device */
	const char *target; /* its absolute path inside; NULL for the same as source */
	bool writable;
};

struct sandbox {
	/*
	 * A folder to have as the root, read-only, with whatever is mounted beneath it now or
	 * later. If NULL, the root is an empty read-only tmpfs that holds the binds.
	 */
	const char *root;

	/* Adds what installed programs need: /usr and its aliases, /dev/null and the like. No
	 * /proc. */
	bool runs_programs;

	/*
	 * Keeps the host's network namespace, and adds the files that name resolution reads.
	 * One that the host later replaces, rather than rewrites, keeps its old content here.
	 */
	bool network;

	/* If set, the path inside of an empty, writable tmpfs that no other process sees. */
	const char *scratch;

	const struct sandbox_bind *binds;
	size_t bind_count;
};

/* The caller must have one thread. On failure it is half confined, and should only report and exit.
 */
int sandbox_enter(const struct sandbox *sandbox, struct err *err);
