/*
 * The namespaces in which a disk is read. In them the scratch folder is /tmp, so that whatever the
 * tools leave lands there, and every path is short enough for a socket and needs no quoting.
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
	const char *root;    /* the one that has the kernel's modules */
	const char *overlay; /* the disk to be read */
	const char *scratch_dir;
	char *const *chain; /* what overlay lies on: a raw root, then qcow2 layers */
	size_t chain_len;
};

/*
 * Moves the caller into the workspace, which has no network, and resets its environment but for
 * what leads to programs and their libraries. Its next child is the first of a PID namespace: when
 * that ends, so does all below.
 */
int workspace_enter(const struct workspace *workspace, struct err *err);

/* Makes /lib/modules exist, if only as an empty folder that nobody else sees. */
int workspace_ensure_lib_modules(struct err *err);
