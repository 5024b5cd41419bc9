/* Entering namespaces and binding folders: for sandboxes, and for a VM's own namespaces. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/err.h"

/*
 * Moves the caller into a new user namespace, and new ones of the CLONE_NEW* kinds in flags, where
 * it has all capabilities until it execs. Its ids stay the same inside, except that root becomes
 * nobody. If the system forbids user namespaces, the error says how to allow them.
 */
int namespace_enter(int flags, struct err *err);

/*
 * Attaches source, and every mount beneath it, at target, which is created if it is missing.
 * The copy is private, and without set-uid. Unless writable, it is read-only throughout.
 */
int namespace_bind(const char *source, const char *target, bool writable, struct err *err);
