#include "common/os/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"

#define READ_CHUNK 16384
#define LOCK_RETRY_MS 10

int fd_write_all(int fd, const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = write(fd, (const char *)data + done, len - done);

		if (n >= 0)
			done += n;
		else if (errno == EAGAIN)
			clock_wait_fd(fd, POLLOUT, clock_deadline(NO_TIMEOUT));
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

ssize_t fd_read_some(int fd, struct buf *out, size_t len)
{
	ssize_t n = TEMP_FAILURE_RETRY(read(fd, buf_reserve(out, len), len));

	buf_commit(out, n > 0 ? n : 0);
	return n;
}

int fd_set_nonblocking(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags < 0 ? -1 : fcntl(fd, F_SETFL, flags | O_NONBLOCK);
}

int fd_ensure_standard_streams(struct err *err)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return err_sys(err, "cannot open /dev/null");
	return 0;
}

bool fd_is_at(int fd, const char *path)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && stat(path, &named) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool file_exists(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0;
}

int file_read(const char *path, size_t max_len, struct buf *out, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t start = out->len;
	ssize_t n;

	if (fd < 0)
		return err_sys(err, "cannot open %s", path);
	while ((n = fd_read_some(fd, out, READ_CHUNK)) > 0)
		if (out->len - start > max_len)
			return err_set(err, "%s is larger than %zu bytes", path, max_len);
	return n < 0 ? err_sys(err, "cannot read %s", path) : 0;
}

int file_read_lines(const char *path, size_t max_len, struct strv *lines, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (file_read(path, max_len, &text, err) < 0)
		return -1;
	strv_split(lines, buf_str(&text), text.len, '\n');
	return 0;
}

int file_write(const char *path, const void *data, size_t len, mode_t mode, struct err *err)
{
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);

	if (fd < 0 || fd_write_all(fd, data, len) < 0)
		return err_sys(err, "cannot write %s", path);
	return 0;
}

int file_rename_synced(const char *from, const char *to, struct err *err)
{
	if (file_sync(from, err) < 0)
		return -1;
	if (rename(from, to) < 0)
		return err_sys(err, "cannot replace %s", to);
	return file_sync_parent(to, err);
}

int file_replace(const char *path, const void *data, size_t len, struct err *err)
{
	AUTO_FREE char *temp = xasprintf("%s.new", path);

	if (file_write(temp, data, len, 0600, err) < 0 || file_rename_synced(temp, path, err) < 0) {
		unlink(temp);
		return -1;
	}
	return 0;
}

int file_sync(const char *path, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fsync(fd) < 0)
		return err_sys(err, "cannot sync %s", path);
	return 0;
}

int file_sync_parent(const char *path, struct err *err)
{
	AUTO_FREE char *copy = xstrdup(path);

	return file_sync(dirname(copy), err);
}

int fd_lock(int fd, int operation, int timeout_ms)
{
	int64_t deadline = clock_deadline(timeout_ms);

	/* flock() has no timeout of its own. */
	while (flock(fd, operation | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK || clock_left_ms(deadline) == 0)
			return -1;
		poll(NULL, 0, LOCK_RETRY_MS);
	}
	return 0;
}

int file_lock(const char *path, int operation, int timeout_ms, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return err_sys(err, "cannot open %s", path);
	if (fd_lock(fd, operation, timeout_ms) == 0)
		return take_fd(&fd);
	if (errno != EWOULDBLOCK)
		return err_sys(err, "cannot lock %s", path);
	err_format(err, EWOULDBLOCK, "another vmrun holds %s", path);
	return -1;
}
