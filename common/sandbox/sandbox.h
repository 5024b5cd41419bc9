/*
 * Confines the calling process, and all that it starts, behind three walls. Each is raised from the
 * same description, and none relies on another. docs/dev/sandboxes.md says what each stops.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/err.h"
#include "common/sandbox/installed.h"
#include "common/sandbox/roles.h"

struct sandbox_bind {
	const char *source; /* a folder, a file or a device */
	const char *target; /* its absolute path inside; NULL for the same as source */
	bool writable;
};

struct sandbox {
	const struct role *role;

	/*
	 * A folder to have as the root, read-only, with whatever is mounted beneath it now or
	 * later. If NULL, the root is an empty read-only tmpfs that holds the binds.
	 */
	const char *root;

	/* If set, the path inside of an empty, writable tmpfs that no other process sees. */
	const char *scratch;

	/* If set, its files are there too, each under its own path, with every symlink on the way.
	 */
	const struct installed *program;

	const struct sandbox_bind *binds;
	size_t bind_count;
};

enum wall {
	/* User, mount, network, IPC and UTS, with a root of its own and no capabilities. */
	WALL_NAMESPACES = 1 << 0,
	WALL_LANDLOCK = 1 << 1,
	WALL_SECCOMP = 1 << 2,
	WALL_ALL = WALL_NAMESPACES | WALL_LANDLOCK | WALL_SECCOMP,
};

/*
 * Raises every wall, sets the role's resource limits and gives up new privileges. The caller must
 * have one thread. On failure it is half confined, and should only report and exit.
 */
int sandbox_enter(const struct sandbox *sandbox, struct err *err);

/* The same with a choice of walls: for vmrun-ignores, and for tests and `doctor` to try each. */
int sandbox_raise(const struct sandbox *sandbox, unsigned walls, struct err *err);

/* Checks that the kernel has Landlock and seccomp, and changes nothing. */
int sandbox_check_kernel(struct err *err);
