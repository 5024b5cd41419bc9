#include "vmrun/cli/report/log_reader.h"

#include <fcntl.h>
#include <jansson.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/output_log.h"

#define CHUNK_BYTES 4096
#define EVENT_MAX (1 << 20)
/* Of one line. Each costs a parse of all the rest, and another machine may have written it. */
#define TORN_EVENTS_MAX 16
#define EVENT_START "{\"time\":"

/* These readers return the bytes of the file that they used, 0 if an entry is incomplete, or -1. */

static ssize_t append_chunk(int fd, off_t offset, struct buf *out)
{
	ssize_t n = pread(fd, buf_reserve(out, CHUNK_BYTES), CHUNK_BYTES, offset);

	buf_commit(out, MAX(n, 0));
	return n;
}

/* After a crash, the next event is appended to whatever part of the last one was written. */
static void drop_torn_start(struct buf *line)
{
	for (int torn = 0; line->len > 0 && torn <= TORN_EVENTS_MAX; torn++) {
		json_auto_t *event = json_loadb(line->data, line->len, JSON_ALLOW_NUL, NULL);
		const char *next;

		if (event)
			return;
		next = memmem(line->data + 1, line->len - 1, EVENT_START, strlen(EVENT_START));
		buf_consume(line, next ? (size_t)(next - line->data) : line->len);
	}
	buf_truncate(line, 0);
}

static ssize_t read_event(int fd, off_t offset, struct buf *line)
{
	const char *end = NULL;
	ssize_t n;

	while (!end && line->len < EVENT_MAX) {
		n = append_chunk(fd, offset + (off_t)line->len, line);
		if (n <= 0)
			return n;
		end = memchr(line->data + line->len - n, '\n', n);
	}
	n = end ? end + 1 - line->data : (ssize_t)line->len;
	buf_truncate(line, n);
	drop_torn_start(line);
	return n;
}

static ssize_t read_entry(const struct log_reader *reader, struct msg *entry)
{
	if (reader->fd < 0)
		return 0;
	if (reader->format == LOG_OF_OUTPUT)
		return output_log_read(reader->fd, reader->offset, entry);
	entry->type = SESSION_STDOUT;
	buf_truncate(&entry->body, 0);
	if (reader->format == LOG_OF_EVENTS)
		return read_event(reader->fd, reader->offset, &entry->body);
	return append_chunk(reader->fd, reader->offset, &entry->body);
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return a >= 0 && b >= 0 && fstat(a, &first) == 0 && fstat(b, &second) == 0 &&
	       first.st_ino == second.st_ino;
}

static int open_if_there(const char *path, int *fd, struct err *err)
{
	*fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	return *fd < 0 && errno != ENOENT ? err_sys(err, "cannot open %s", path) : 0;
}

/* Opens the log file that follows the reader's after a rotation, if any, and gives its number. */
static int open_successor(const struct log_reader *reader, int *fd, uint64_t *number,
			  struct err *err)
{
	AUTO_FREE char *old_path = xasprintf("%s" LOG_OLD_SUFFIX, reader->path);
	AUTO_FD int current = -1;
	AUTO_FD int old = -1;

	/* In this order, a rotation between the two opens cannot skip a file. */
	if (open_if_there(reader->path, &current, err) < 0 ||
	    open_if_there(old_path, &old, err) < 0)
		return -1;
	if (is_same_file(current, reader->fd))
		return 0;
	if (old >= 0 && !is_same_file(old, reader->fd)) {
		*fd = take_fd(&old);
		*number = log_dropped_files(reader->path);
	} else {
		*fd = take_fd(&current);
	}
	return 0;
}

/* The writer truncates its file when it cannot rotate. */
static bool was_emptied(const struct log_reader *reader)
{
	return reader->fd >= 0 && lseek(reader->fd, 0, SEEK_END) < reader->offset;
}

/*
 * At the end of a file: follows a rotation or truncation. Returns 1 if there may be more to read.
 */
static int move_on(struct log_reader *reader, struct msg *scratch, struct err *err)
{
	uint64_t expected = reader->fd < 0 ? 0 : reader->file_number + 1;
	uint64_t number = expected;
	AUTO_FD int successor = -1;

	if (was_emptied(reader)) {
		reader->offset = 0;
		reader->missed = true;
		return 1;
	}
	if (open_successor(reader, &successor, &number, err) < 0)
		return -1;
	if (successor < 0)
		return 0;
	/* A successor proves that the reader's file is complete, but it may have just grown. */
	if (read_entry(reader, scratch) != 0)
		return 1;
	close_fd(&reader->fd);
	reader->fd = take_fd(&successor);
	reader->offset = 0;
	reader->file_number = number;
	reader->missed |= number > expected;
	return 1;
}

struct log_reader log_reader_for(const char *path, enum log_format format)
{
	return (struct log_reader){ .path = path, .format = format, .fd = -1 };
}

int log_reader_next(struct log_reader *reader, struct msg *entry, struct err *err)
{
	for (;;) {
		ssize_t n = read_entry(reader, entry);
		int more;

		if (n < 0)
			return err_sys(err, "cannot read %s", reader->path);
		reader->offset += n;
		if (n > 0 && entry->body.len > 0)
			return 1;
		more = n > 0 ? 1 : move_on(reader, entry, err);
		if (more <= 0)
			return more;
	}
}

void log_reader_close(struct log_reader *reader)
{
	close_fd(&reader->fd);
}
