/*
 * Confines the calling process, and all that it starts, with three protections: namespaces,
 * Landlock and seccomp. Each is set up from the same struct sandbox, and none relies on another.
 * docs/dev/sandboxes.md says what each stops.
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

	/* If set, the files that this program needs are inside too, at their own paths. */
	const struct installed *program;

	const struct sandbox_bind *binds;
	size_t bind_count;
};

enum protection {
	/* User, mount, network, IPC and UTS, with a root of its own and no capabilities. */
	PROTECT_NAMESPACES = 1 << 0,
	PROTECT_LANDLOCK = 1 << 1,
	PROTECT_SECCOMP = 1 << 2,
	PROTECT_ALL = PROTECT_NAMESPACES | PROTECT_LANDLOCK | PROTECT_SECCOMP,
};

/*
 * Applies every protection, sets the role's resource limits and gives up new privileges. The caller
 * must have one thread. On failure it is half confined, and should only report and exit.
 */
int sandbox_enter(const struct sandbox *sandbox, struct err *err);

/*
 * sandbox_enter() with only some protections: for vmrun-ignores, and for tests and `doctor` to try
 * each alone.
 */
int sandbox_apply(const struct sandbox *sandbox, unsigned protections, struct err *err);

/* Checks that the kernel has Landlock and seccomp, and changes nothing. */
int sandbox_check_kernel(struct err *err);
