/*
 * Remembers each ref that the host ever offered to a repository, which tells the user's refs from
 * those that the task has made or moved. Every save asks it about thousands of tags.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

/* In .git, in the form of packed-refs. Each send appends what is new. */
#define OFFERED_RECORD "vmrun-offered"

struct offered_record {
	struct buf text;
	const char **lines; /* into text, sorted by name */
	size_t len;
	size_t next; /* after the last line that was found */
};

/* A record that cannot be read is empty, so every ref counts as the task's. */
void offered_record_read(const char *git_dir, struct offered_record *out);

/* line is "ID NAME". Asking in the order of the names is fastest. */
bool offered_record_has(struct offered_record *record, const char *line);

void offered_record_free(struct offered_record *record);

/* The name in a line that starts with "ID ", or NULL. */
const char *offered_record_name(const char *line);
