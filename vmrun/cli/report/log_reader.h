/* Reads one of a task's logs from its oldest entry on, even as it is written and rotated. */
#pragma once

#include <sys/types.h>

#include "common/wire/msg.h"

enum log_format {
	LOG_OF_OUTPUT, /* see vmrun/state/store/output_log.h */
	LOG_OF_EVENTS, /* JSON Lines; a line that a crash cut short is left out */
	LOG_OF_BYTES,
};

struct log_reader {
	const char *path;
	enum log_format format;
	int fd;
	off_t offset;
	uint64_t file_number; /* how many files the log had before this one */
	bool missed;          /* entries were dropped before we read them; the caller clears it */
};

/* Borrows path. The log need not exist yet. */
struct log_reader log_reader_for(const char *path, enum log_format format);

/*
 * Replaces *entry with the next entry, a SESSION_STDOUT or SESSION_STDERR, and returns 1. Returns 0
 * if there is none for now, or -1.
 */
int log_reader_next(struct log_reader *reader, struct msg *entry, struct err *err);

void log_reader_close(struct log_reader *reader);
