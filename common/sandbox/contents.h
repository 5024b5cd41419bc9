/* Every path that a sandbox holds. The root and the Landlock rules are both made from this list. */
#pragma once

#include "common/sandbox/sandbox.h"

enum entry_kind {
	ENTRY_READABLE,
	ENTRY_RUNNABLE, /* readable too */
	ENTRY_DEVICE,   /* may be written to, on a mount that is read-only */
	ENTRY_WRITABLE,
	ENTRY_SCRATCH, /* a new tmpfs, with no source */
	ENTRY_SYMLINK, /* whose text is the source */
	ENTRY_FOLDER,  /* empty, with no source: a parent of other entries */
};

/* The strings are borrowed: from the struct sandbox, from literals, or from contents.strings. */
struct entry {
	enum entry_kind kind;
	const char *source;
	const char *target;
};

struct contents {
	const char *root; /* as in struct sandbox */
	struct entry *entries;
	size_t count;
	struct strv strings;
};

void contents_list(const struct sandbox *sandbox, struct contents *out);
void contents_free(struct contents *contents);
