/* The log of a command's output: a run of encoded SESSION_STDOUT and SESSION_STDERR messages. */
#pragma once

#include <sys/types.h>

#include "common/wire/msg.h"
#include "vmrun/state/store/log.h"

/*
 * As log_open(), but first cuts off an entry that a crash left half written, which would hide every
 * later entry.
 */
int output_log_open(struct log *log, const char *path, uint64_t max_bytes, struct err *err);

/*
 * Reads the entry at offset into *entry. Returns its length in the file, 0 if no whole entry is
 * there, or -1 with errno set.
 */
ssize_t output_log_read(int fd, off_t offset, struct msg *entry);
