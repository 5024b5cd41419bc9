/* The system that steps act on, and the two things that they all do: read and write its files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/buf.h"

#define SITE_FILE_MAX (16 << 20)

struct site {
	const char *root; /* goes before every path: empty, except in tests */
	int timeout_ms;   /* for all steps together */
	int64_t deadline;
};

/* A file to write. Missing folders become root's, with mode 755, and symlinks are followed. */
struct site_file {
	const char *path;
	mode_t mode;   /* if it is new */
	bool set_mode; /* if it is not new, too */
	bool append;
};

/* The caller frees the result. */
char *site_path(const struct site *site, const char *path);

/* Appends the content. A missing file has none. */
int site_read(const struct site *site, const char *path, struct buf *out, struct err *err);

int site_write(const struct site *site, const struct site_file *file, const struct buf *content,
	       struct err *err);

/* Makes text the whole of a file, with that mode. */
int site_write_text(const struct site *site, const char *path, mode_t mode, const char *text,
		    struct err *err);
