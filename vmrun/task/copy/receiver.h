/* The state of copy_receive(), and the step of it that has its own file. */
#pragma once

#include "common/base/strset.h"
#include "vmrun/task/copy/copy.h"
#include "vmrun/task/copy/protocol.h"

/* In the receiver's scratch folder. */
#define SCRATCH_FILES "files" /* by their keys */
#define SCRATCH_COPY "copy"

struct receiver {
	int sock;
	char *root;     /* see copies.h */
	int cache_lock; /* keeps all that is in the cache */
	char *scratch;
	int scratch_lock;

	struct msg offer;
	struct buf entries; /* all lists, joined */

	struct strv unsynced; /* the keys of files in the scratch folder that are to be cached */
	uint64_t unsynced_bytes;
	bool is_inexact; /* the copy differs from what was offered */
};

struct received_entry {
	enum entry_kind kind;
	const char *path;
	const char *value;
};

/* Takes the next entry. Returns false at the end. */
static inline bool receiver_next_entry(struct cursor *entries, struct received_entry *out)
{
	const char *first;

	if (!cursor_string(entries, &first) || !first[0] || !cursor_string(entries, &out->value))
		return false;
	out->kind = (unsigned char)first[0];
	out->path = first + 1;
	return true;
}

/* unpack.c: lays the entries out in dir, an empty folder, once all of their content has come. */
int receiver_unpack(const struct receiver *receiver, const char *dir, struct err *err);
