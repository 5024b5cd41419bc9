#include "tests/unit/bridge/shares/copy.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "bridge/hide/pack_cache.h"
#include "bridge/shares/launch.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"

#define READ_BYTES 4096
#define LIST_BYTES 128 /* a few names, so that every listing takes several requests */

void sh(const char *script)
{
	assert_ok(
		spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script) }, NULL, &test_err));
}

int copy_enter(void **state)
{
	AUTO_FREE char *packs = NULL;

	if (client_enter(state) < 0)
		return -1;
	sh("mkdir packs root/" SHARES_ORIGINS "\n"
	   "ln -s \"$PWD/" SHARE "\" root/" SHARES_ORIGINS "/s");
	packs = realpath("packs", NULL);
	pack_cache_start(packs);
	return 0;
}

static void list(uint64_t dir, struct strv *names)
{
	struct fuse_dirent entry = { 0 };

	assert_int_equal(client_open(FUSE_OPENDIR, dir), 0);
	do {
		assert_int_equal(client_read(FUSE_READDIR, dir, entry.off, LIST_BYTES), 0);
		for (size_t at = 0; at < client_reply.len; at += FUSE_DIRENT_SIZE(&entry)) {
			memcpy(&entry, client_reply.data + at, FUSE_NAME_OFFSET);
			strv_push_owned(names, xstrndup(client_reply.data + at + FUSE_NAME_OFFSET,
							entry.namelen));
		}
	} while (client_reply.len > 0);
}

static void copy_file(uint64_t node, size_t size, const char *to)
{
	AUTO(buf_free) struct buf content = { 0 };
	AUTO_FD int fd = creat(to, 0600);

	assert_int_equal(client_open(FUSE_OPEN, node), 0);
	do {
		assert_int_equal(client_read(FUSE_READ, node, content.len, READ_BYTES), 0);
		buf_append(&content, buf_str(&client_reply), client_reply.len);
	} while (client_reply.len > 0);
	assert_int_equal(content.len, size);
	assert_ok(fd_write_all(fd, content.data, content.len));
}

static void copy_folder(uint64_t dir, const char *to)
{
	AUTO(strv_free) struct strv names = { 0 };

	assert_ok(mkdir(to, 0700));
	list(dir, &names);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", to, names.items[i]);
		struct fuse_entry_out entry;

		if (str_eq(names.items[i], ".") || str_eq(names.items[i], ".."))
			continue;
		assert_int_equal(client_lookup(dir, names.items[i]), 0);
		entry = *reply_as(fuse_entry_out);
		if (S_ISDIR(entry.attr.mode))
			copy_folder(entry.nodeid, path);
		else
			copy_file(entry.nodeid, entry.attr.size, path);
	}
}

void copy_take(void)
{
	sh("rm -rf copy");
	copy_folder(client_node(""), "copy");
}
