/* The system that the steps act on, and helpers to read and write its files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

#define TARGET_FILE_MAX (16 << 20)

/* Filled in by the guest program, or by a test. */
struct target {
	const char *root;    /* goes before every path: empty, except in tests */
	const char *run_dir; /* for files that must not outlast this boot */
	int timeout_ms;      /* for all steps together */
	int64_t deadline;    /* when timeout_ms runs out */

	/* Appends the environment of the programs that steps run. */
	void (*list_variables)(const struct target *target, struct strv *env);
	/* Runs first in every process that a step starts. */
	int (*prepare_child)(struct err *err);
	/* Called after a step that may have changed the certificates in /etc. */
	int (*reload_certificates)(const struct target *target, struct err *err);
	/* Writes the name to the files hostname and hosts. fqdn may be NULL. */
	int (*record_hostname)(const char *etc_dir, const char *name, const char *fqdn,
			       struct err *err);
	/* Fails outside a VM. Steps call it before a change that the root folder cannot confine. */
	int (*check_is_guest)(struct err *err);
};

/* A file to write. Missing folders become root's, with mode 755, and symlinks are followed. */
struct target_file {
	const char *path;
	mode_t mode;   /* for a new file */
	bool set_mode; /* apply mode to an existing file too */
	bool append;
};

/* The path, under target->root. The caller frees the result. */
char *target_path(const struct target *target, const char *path);

/* Appends the file's content to out. A missing file counts as empty. */
int target_read(const struct target *target, const char *path, struct buf *out, struct err *err);

int target_write(const struct target *target, const struct target_file *file,
		 const struct buf *content, struct err *err);

/* Replaces a file's content, and sets its mode. */
int target_write_text(const struct target *target, const char *path, mode_t mode, const char *text,
		      struct err *err);
