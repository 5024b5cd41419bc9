#include "vmrun/state/store/output_log.h"

#include <fcntl.h>

#include "common/base/cleanup.h"
#include "common/wire/guest.h"

ssize_t output_log_read(int fd, off_t offset, struct msg *entry)
{
	char header[MSG_HEADER_LEN];
	ssize_t n = pread(fd, header, sizeof(header), offset);
	struct cursor in = cursor_over(header, n < 0 ? 0 : n);
	struct err ignored;
	uint32_t len;

	if (n < 0)
		return -1;
	if (msg_parse_header(&in, &entry->type, &len, &ignored) <= 0 ||
	    (entry->type != SESSION_STDOUT && entry->type != SESSION_STDERR))
		return 0;
	buf_truncate(&entry->body, 0);
	n = pread(fd, buf_reserve(&entry->body, len), len, offset + MSG_HEADER_LEN);
	if (n < 0)
		return -1;
	buf_commit(&entry->body, n);
	return n == len ? MSG_HEADER_LEN + n : 0;
}

int output_log_open(struct log *log, const char *path, uint64_t max_bytes, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	AUTO(msg_free) struct msg entry = { 0 };
	off_t end = 0;
	ssize_t n;

	if (fd >= 0) {
		while ((n = output_log_read(fd, end, &entry)) > 0)
			end += n;
		if (n < 0 || ftruncate(fd, end) < 0)
			return err_sys(err, "cannot check %s", path);
	}
	return log_open(log, path, max_bytes, err);
}
