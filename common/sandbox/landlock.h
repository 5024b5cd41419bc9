/* A sandbox's Landlock rules. They restrict every right below that the running kernel knows. */
#pragma once

#include <stdint.h>

#include "common/sandbox/contents.h"

/* The version of Landlock that brought each right. */
enum landlock_abi {
	LANDLOCK_ABI_MIN = 2, /* Linux 5.19: moving files between folders, as git does */
	LANDLOCK_ABI_TRUNCATE = 3,
	LANDLOCK_ABI_TCP = 4,
	LANDLOCK_ABI_IOCTL = 5,
	LANDLOCK_ABI_SCOPES = 6, /* signals and abstract sockets */
};

/* Returns the kernel's version of Landlock, or says how to get one that is new enough. */
int landlock_abi(struct err *err);

/*
 * Denies access to every file outside contents. Entries are found by their target paths if own_root
 * is set, and else by their source paths. A folder's rule also covers what is mounted beneath it
 * later. TCP is denied too, except that network allows connecting.
 */
int landlock_apply(const struct contents *contents, bool own_root, bool network, struct err *err);

/* From now on TCP connects only to these ports, where the kernel has LANDLOCK_ABI_TCP. */
int landlock_limit_ports(const uint16_t *ports, size_t count, struct err *err);
