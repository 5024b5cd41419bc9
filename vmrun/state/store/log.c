#include "vmrun/state/store/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/units.h"

#define TAIL_BYTES 8192
#define COUNT_TEXT_MAX 32

static int open_for_append(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int log_open(struct log *log, const char *path, uint64_t max_bytes, struct err *err)
{
	int fd = open_for_append(path);

	if (fd < 0)
		return err_sys(err, "cannot open %s", path);
	*log = (struct log){ .path = xstrdup(path), .fd = fd, .max_bytes = max_bytes };
	return 0;
}

uint64_t log_dropped_files(const char *path)
{
	AUTO_FREE char *counter = xasprintf("%s" LOG_DROPPED_SUFFIX, path);
	AUTO(buf_free) struct buf text = { 0 };
	struct err ignored;
	uint64_t count;

	if (file_read(counter, COUNT_TEXT_MAX, &text, &ignored) < 0)
		return 0;
	/* A crash may have left the counter empty, but it exists only once a file was dropped. */
	return units_parse_u64(buf_str(&text), &count) ? count : 1;
}

static void count_dropped_file(const char *path)
{
	AUTO_FREE char *counter = xasprintf("%s" LOG_DROPPED_SUFFIX, path);
	AUTO_FREE char *text = xasprintf("%" PRIu64, log_dropped_files(path) + 1);
	struct err ignored;

	file_write(counter, text, strlen(text), 0600, &ignored);
}

void log_trim(struct log *log)
{
	AUTO_FREE char *old = NULL;
	AUTO_FD int fresh = -1;

	if (lseek(log->fd, 0, SEEK_END) < (off_t)log->max_bytes)
		return;
	old = xasprintf("%s" LOG_OLD_SUFFIX, log->path);
	if (file_exists(old))
		count_dropped_file(log->path);
	if (rename(log->path, old) == 0)
		fresh = open_for_append(log->path);
	/* With no room for a new file, the bound matters more than the old entries. */
	if (fresh < 0 || dup3(fresh, log->fd, O_CLOEXEC) < 0)
		TEMP_FAILURE_RETRY(ftruncate(log->fd, 0));
}

void log_write(struct log *log, const void *entry, size_t len)
{
	off_t end;

	log_trim(log);
	end = lseek(log->fd, 0, SEEK_END);
	if (fd_write_all(log->fd, entry, len) < 0)
		TEMP_FAILURE_RETRY(ftruncate(log->fd, end));
}

void log_tail(const char *path, struct buf *out)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return;
	/* On a shorter file this fails, and we read from the start. */
	lseek(fd, -TAIL_BYTES, SEEK_END);
	fd_read_some(fd, out, TAIL_BYTES);
}

int log_move(struct log *log, const char *dir, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, basename(log->path));

	if (rename(log->path, path) < 0)
		return err_sys(err, "cannot move %s", log->path);
	str_replace(&log->path, path);
	return 0;
}

void log_close(struct log *log)
{
	if (log->path)
		close_fd(&log->fd);
	free(take_ptr(&log->path));
}
