/*
 * A log of bounded size. When PATH is full it replaces PATH.old, so the two hold at most twice
 * max_bytes. PATH.dropped counts the old files that were lost so. Writing never fails: a log must
 * not bring a task down.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/buf.h"

#define LOG_OLD_SUFFIX ".old"
#define LOG_DROPPED_SUFFIX ".dropped"

struct log {
	char *path;
	int fd; /* open for appending; a child may write to it too */
	uint64_t max_bytes;
};

int log_open(struct log *log, const char *path, uint64_t max_bytes, struct err *err);

/* Starts a new file if the current one is full. */
void log_trim(struct log *log);

/* Appends all of an entry or, on a full disk, none of it. */
void log_write(struct log *log, const void *entry, size_t len);

/* Appends the last few kilobytes of the file at path to out, if it can be read. */
void log_tail(const char *path, struct buf *out);

/* How many files of the log at path have been dropped. */
uint64_t log_dropped_files(const char *path);

/* Moves the file, which stays open, into another folder. */
int log_move(struct log *log, const char *dir, struct err *err);

void log_close(struct log *log);
