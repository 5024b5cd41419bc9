/*
 * The workspace: the namespaces in which libguestfs runs. In them the scratch folder is /tmp, so
 * that whatever the tools leave lands there, and every path is short enough for a socket and needs
 * no quoting.
 */
#pragma once

#include <stddef.h>

#include "common/base/err.h"

#define WORKSPACE "/tmp"
/* Read-only views of the files in struct workspace. */
#define WORKSPACE_KERNEL WORKSPACE "/kernel"
#define WORKSPACE_ROOT WORKSPACE "/root"
#define WORKSPACE_OVERLAY WORKSPACE "/overlay"
#define WORKSPACE_CHAIN WORKSPACE "/chain-%zu"
/* vmrun-qemu, which under this name runs QEMU in a sandbox that holds only the workspace. */
#define WORKSPACE_QEMU WORKSPACE "/qemu"

struct workspace {
	const char *kernel;  /* the image's */
	const char *root;    /* the root file system that has the kernel's modules */
	const char *overlay; /* the disk to be read */
	const char *scratch_dir;
	char *const *chain; /* overlay's backing files: a raw root, then qcow2 layers */
	size_t chain_len;
};

/*
 * Moves the caller into the workspace, which has no network, and clears its environment except
 * PATH, HOME and LD_LIBRARY_PATH. Its next child is PID 1 of a new PID namespace: when that child
 * ends, so do all its descendants.
 */
int workspace_enter(const struct workspace *workspace, struct err *err);

/* Makes /lib/modules exist, if only as an empty folder that nobody else sees. */
int workspace_ensure_lib_modules(struct err *err);
