/* Descriptors and whole files: reading with a limit, writing that survives a crash, and locking. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

/* Writes everything, waiting if fd does not block. Returns 0, or -1 with errno set. */
int fd_write_all(int fd, const void *data, size_t len);

/* Appends up to len bytes from one read(), and returns what read() did. */
ssize_t fd_read_some(int fd, struct buf *out, size_t len);

int fd_set_nonblocking(int fd);

/* flock(), but it gives up after timeout_ms, with errno set to EWOULDBLOCK. */
int fd_lock(int fd, int operation, int timeout_ms);

/* Opens /dev/null on each closed standard stream, so that none of our files takes its number. */
int fd_ensure_standard_streams(struct err *err);

/* Whether path still names the file that fd has open. */
bool fd_is_at(int fd, const char *path);

bool file_exists(const char *path);

/* Appends the content to out. A file of more than max_len bytes is an error. */
int file_read(const char *path, size_t max_len, struct buf *out, struct err *err);

/* file_read(), split into lines. Empty lines are left out. */
int file_read_lines(const char *path, size_t max_len, struct strv *lines, struct err *err);

/* Creates or overwrites in place, with no sync: for scratch files and the kernel's own. */
int file_write(const char *path, const void *data, size_t len, mode_t mode, struct err *err);

/*
 * Replaces path atomically, and returns once the content and the name are on disk. The caller must
 * hold a lock that covers path, because the temporary name is fixed. That way crashes leave at most
 * one temporary file.
 */
int file_replace(const char *path, const void *data, size_t len, struct err *err);

/* Syncs from, renames it, and syncs the new name. */
int file_rename_synced(const char *from, const char *to, struct err *err);

/* Flushes a file, or a folder's entries, to disk. */
int file_sync(const char *path, struct err *err);
int file_sync_parent(const char *path, struct err *err);

/*
 * Takes flock(operation) on path, which is created if need be, and returns a descriptor that holds
 * the lock until it is closed. err->code is EWOULDBLOCK if timeout_ms passed first.
 */
int file_lock(const char *path, int operation, int timeout_ms, struct err *err);
