#include "images/guest/clone/lfs_filter.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/lfs.h"
#include "common/wire/pktline.h"

#define PAYLOAD_MAX (PKTLINE_MAX - PKTLINE_HEADER_LEN)
#define COMPARE_CHUNK (1 << 20)

/* Replaces out with the packets up to a flush. Returns 1, 0 if git has hung up, or -1. */
static int receive(FILE *from_git, struct buf *out, struct err *err)
{
	char header[PKTLINE_HEADER_LEN + 1] = { 0 };

	buf_truncate(out, 0);
	while (fread(header, PKTLINE_HEADER_LEN, 1, from_git) == 1) {
		char *end;
		size_t len = strtoul(header, &end, 16) - PKTLINE_HEADER_LEN;

		if (str_eq(header, PKTLINE_FLUSH))
			return 1;
		if (*end || len > PAYLOAD_MAX)
			return err_set(err, "git sent a malformed packet");
		if (out->len + len > LFS_FILTER_FILE_MAX)
			return err_set(err, "the file has over %llu bytes", LFS_FILTER_FILE_MAX);
		if (fread(buf_reserve(out, len), 1, len, from_git) != len)
			return err_set(err, "git's packet is cut short");
		buf_commit(out, len);
	}
	return 0;
}

static void send_data(FILE *to_git, const char *data, size_t len)
{
	for (size_t at = 0; at < len; at += PAYLOAD_MAX) {
		size_t part = MIN(len - at, (size_t)PAYLOAD_MAX);

		fprintf(to_git, "%04zx", part + PKTLINE_HEADER_LEN);
		fwrite(data + at, 1, part, to_git);
	}
}

/* Ends with a flush. */
static int send_lines(FILE *to_git, const char *const *lines, struct err *err)
{
	for (; *lines; lines++)
		send_data(to_git, *lines, strlen(*lines));
	fputs(PKTLINE_FLUSH, to_git);
	return fflush(to_git) != 0 || ferror(to_git) ? err_sys(err, "cannot answer git") : 0;
}

static bool has_content(const char *path, const struct buf *content)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(buf_free) struct buf chunk = { 0 };
	size_t at = 0;
	ssize_t n;

	while ((n = fd_read_some(fd, &chunk, COMPARE_CHUNK)) > 0) {
		if (chunk.len > content->len - at ||
		    memcmp(chunk.data, content->data + at, chunk.len) != 0)
			return false;
		at += chunk.len;
		buf_truncate(&chunk, 0);
	}
	return n == 0 && at == content->len;
}

/* Compares instead of hashing, which is many times slower under emulation. */
static int clean(const char *lfs_dir, const struct buf *content, FILE *to_git, struct err *err)
{
	AUTO_FREE char *like = lfs_like_dir(lfs_dir, content->data, content->len);
	AUTO(strv_free) struct strv ids = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (dir_list(like, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len && text.len == 0; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", lfs_dir, ids.items[i]);
		struct lfs_pointer pointer = { .size = content->len };

		snprintf(pointer.id, sizeof(pointer.id), "%s", ids.items[i]);
		if (has_content(path, content))
			lfs_pointer_format(&pointer, &text);
	}
	if (text.len > 0)
		content = &text;
	send_data(to_git, content->data, content->len);
	return 0;
}

static int smudge(const char *lfs_dir, const struct buf *blob, FILE *to_git, struct err *err)
{
	AUTO(buf_free) struct buf chunk = { 0 };
	AUTO_FREE char *path = NULL;
	AUTO_FD int fd = -1;
	struct lfs_pointer pointer;
	ssize_t n;

	if (lfs_pointer_parse(blob->data, blob->len, &pointer))
		path = xasprintf("%s/%s", lfs_dir, pointer.id);
	if (!path || !file_exists(path)) {
		send_data(to_git, blob->data, blob->len);
		return 0;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return err_sys(err, "cannot open %s", path);
	while ((n = fd_read_some(fd, &chunk, PAYLOAD_MAX)) > 0) {
		send_data(to_git, chunk.data, chunk.len);
		buf_truncate(&chunk, 0);
	}
	return n < 0 ? err_sys(err, "cannot read %s", path) : 0;
}

static int shake_hands(FILE *from_git, FILE *to_git, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (receive(from_git, &text, err) < 0)
		return -1;
	if (!str_after(buf_str(&text), "git-filter-client\n"))
		return err_set(err, "only git runs this, as a filter");
	if (send_lines(to_git, ARGV("git-filter-server\n", "version=2\n"), err) < 0 ||
	    receive(from_git, &text, err) < 0)
		return -1;
	return send_lines(to_git, ARGV("capability=clean\n", "capability=smudge\n"), err);
}

int lfs_filter_run(FILE *from_git, FILE *to_git, const char *lfs_dir, struct err *err)
{
	AUTO(buf_free) struct buf command = { 0 };
	AUTO(buf_free) struct buf content = { 0 };
	int more;

	if (shake_hands(from_git, to_git, err) < 0)
		return -1;
	while ((more = receive(from_git, &command, err)) > 0 &&
	       (more = receive(from_git, &content, err)) > 0) {
		bool cleaning = str_after(buf_str(&command), "command=clean\n");

		if (send_lines(to_git, ARGV("status=success\n"), err) < 0 ||
		    (cleaning ? clean : smudge)(lfs_dir, &content, to_git, err) < 0)
			return -1;
		/* A flush ends the content. The empty list after it keeps the status. */
		fputs(PKTLINE_FLUSH, to_git);
		if (send_lines(to_git, ARGV(NULL), err) < 0)
			return -1;
	}
	return more;
}
