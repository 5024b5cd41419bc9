/* Requests that must lead nowhere. */
#include "tests/unit/bridge/shares/client.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bridge/shares/handles.h"
#include "bridge/shares/request.h"
#include "common/limits/limits.h"

static void nothing_writes(void **state)
{
	static const uint32_t opcodes[] = {
		FUSE_SETATTR, FUSE_SYMLINK,  FUSE_MKNOD,       FUSE_MKDIR,
		FUSE_UNLINK,  FUSE_RMDIR,    FUSE_RENAME,      FUSE_LINK,
		FUSE_WRITE,   FUSE_SETXATTR, FUSE_REMOVEXATTR, FUSE_CREATE,
		FUSE_RENAME2, FUSE_TMPFILE,  FUSE_FALLOCATE,   FUSE_COPY_FILE_RANGE,
	};
	static const uint32_t modes[] = { O_WRONLY, O_RDWR, O_ACCMODE, O_RDONLY | O_TRUNC };
	uint64_t file;

	(void)state;
	test_write(SHARE "/file", "kept");
	file = client_opened("file");
	for (size_t i = 0; i < ARRAY_LEN(opcodes); i++)
		assert_int_equal(client_call(opcodes[i], file, "file", 5), -EROFS);
	for (size_t i = 0; i < ARRAY_LEN(modes); i++) {
		struct fuse_open_in in = { .flags = modes[i] };

		assert_int_equal(client_call(FUSE_OPEN, file, &in, sizeof(in)), -EROFS);
	}
	assert_string_equal(client_text(file), "kept");
}

static void names_must_be_plain(void **state)
{
	static const char *const names[] = { "", ".", "..", "/", "/etc", "shares/s", "shares/" };
	char overlong[NAME_MAX + 2] = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		assert_int_equal(client_lookup(FUSE_ROOT_ID, names[i]), -EINVAL);
	assert_int_equal(client_call(FUSE_LOOKUP, FUSE_ROOT_ID, "shares", 6), -EINVAL);
	memset(overlong, 'x', NAME_MAX + 1);
	assert_int_equal(client_lookup(FUSE_ROOT_ID, overlong), -ENAMETOOLONG);
}

static void forgotten_ids_stay_stale(void **state)
{
	struct fuse_forget_in once = { .nlookup = 1 };
	struct {
		struct fuse_batch_forget_in head;
		struct fuse_forget_one nodes[2];
	} batch = { .head.count = 2, .nodes = { { FUSE_ROOT_ID, 9 }, { 0, UINT64_MAX } } };
	uint64_t file;

	(void)state;
	test_write(SHARE "/file", "");
	file = batch.nodes[1].nodeid = client_node("file");
	assert_int_equal(client_node("file"), file);
	assert_int_equal(client_call(FUSE_FORGET, file, &once, sizeof(once)), NO_REPLY);
	assert_int_equal(client_ask(FUSE_GETATTR, file), 0);
	assert_int_equal(client_call(FUSE_BATCH_FORGET, 0, &batch, sizeof(batch)), NO_REPLY);
	assert_int_not_equal(client_node("file"), file);
	assert_int_equal(client_ask(FUSE_GETATTR, file), -ESTALE);
	assert_int_equal(client_ask(FUSE_GETATTR, 0), -ESTALE);

	file = client_opened("file");
	assert_int_equal(client_ask(FUSE_DESTROY, 0), 0);
	assert_int_not_equal(client_node("file"), file);
	assert_int_equal(client_read(FUSE_READ, file, 0, 1), -ESTALE);
}

static void links_are_never_followed(void **state)
{
	uint64_t dir;
	uint64_t file;

	(void)state;
	test_write(SHARE "/dir/file", "");
	dir = client_opened("dir");
	file = client_node("dir/file");
	/* The link leads to the very same files, so only refusing to follow it can stop these. */
	assert_ok(rename(SHARE "/dir", SHARE "/moved"));
	assert_ok(symlink("moved", SHARE "/dir"));
	assert_int_equal(client_lookup(dir, "file"), -ESTALE);
	assert_int_equal(client_read(FUSE_READDIR, dir, 0, 4096), -ESTALE);
	assert_int_equal(client_ask(FUSE_GETATTR, file), -ESTALE);
	assert_int_equal(client_open(FUSE_OPEN, file), -ESTALE);

	dir = client_node("dir");
	assert_int_equal(client_lookup(dir, "file"), -ENOTDIR);
	assert_int_equal(client_open(FUSE_OPEN, dir), -EINVAL);
	assert_int_equal(client_open(FUSE_OPENDIR, dir), -EINVAL);
}

static pid_t keep_swapping(const char *one, const char *other)
{
	pid_t pid = fork();

	assert_ok(pid);
	if (pid > 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0)
		sched_yield();
	_exit(1);
}

/* Returns the node of name in dir, or 0. Sets the flag if it is a symlink. */
static uint64_t try_lookup(uint64_t dir, const char *name, bool *met_link)
{
	if (client_lookup(dir, name) < 0)
		return 0;
	*met_link |= S_ISLNK(reply_as(fuse_entry_out)->attr.mode);
	return reply_as(fuse_entry_out)->nodeid;
}

static void a_folder_swapped_for_a_link_in_mid_walk_leads_nowhere(void **state)
{
	uint64_t share = client_node("");
	bool met_link = false;
	unsigned reads = 0;
	pid_t swapper;

	(void)state;
	test_write(SHARE "/dir/deep/file", "inside");
	test_write("root/outside/deep/file", "outside");
	assert_ok(symlink("../../outside", SHARE "/link"));
	swapper = keep_swapping(SHARE "/dir", SHARE "/link");
	for (int round = 0; round < 5000 || !met_link || reads == 0; round++) {
		uint64_t node = share;

		for (const char *const *name = ARGV("dir", "deep", "file"); *name; name++)
			node = try_lookup(node, *name, &met_link);
		if (client_open(FUSE_OPEN, node) == 0) {
			assert_string_equal(client_text(node), "inside");
			assert_int_equal(client_ask(FUSE_RELEASE, node), 0);
			reads++;
		}
		assert_int_equal(waitpid(swapper, NULL, WNOHANG), 0);
	}
	kill(swapper, SIGKILL);
	waitpid(swapper, NULL, 0);
}

static void a_fifo_in_a_files_place_is_not_opened(void **state)
{
	uint64_t file;

	(void)state;
	test_write(SHARE "/file", "");
	file = client_node("file");
	assert_ok(unlink(SHARE "/file"));
	assert_ok(mkfifo(SHARE "/file", 0600));
	assert_int_equal(client_open(FUSE_OPEN, file), -ESTALE);
}

static void handles_end_with_their_share(void **state)
{
	uint64_t file;

	(void)state;
	test_write(SHARE "/dir/file", "");
	file = client_opened("dir/file");
	assert_ok(rename(SHARE, "unshared"));
	assert_int_equal(client_read(FUSE_READ, file, 0, 1), -ESTALE);
	assert_int_equal(client_ask(FUSE_RELEASE, file), 0);
}

static void depth_and_nodes_are_limited(void **state)
{
	AUTO(buf_free) struct buf path = { 0 };
	uint64_t dir = client_node("");

	(void)state;
	buf_puts(&path, SHARE);
	for (unsigned depth = 3; depth <= NODE_DEPTH_MAX + 1; depth++) {
		buf_puts(&path, "/d");
		assert_ok(mkdir(path.data, 0700));
		assert_int_equal(client_lookup(dir, "d"),
				 depth <= NODE_DEPTH_MAX ? 0 : -ENAMETOOLONG);
		if (depth <= NODE_DEPTH_MAX)
			dir = reply_as(fuse_entry_out)->nodeid;
	}
	client_restart(3);
	assert_int_equal(client_lookup(client_node("d"), "d"), -ENFILE);
}

static void handles_are_limited(void **state)
{
	(void)state;
	for (size_t i = 0; i < limit_get(LIMIT_OPEN_FILES); i++)
		assert_int_equal(client_open(FUSE_OPENDIR, FUSE_ROOT_ID), 0);
	assert_int_equal(client_open(FUSE_OPENDIR, FUSE_ROOT_ID), -ENFILE);
	assert_int_equal(client_ask(FUSE_RELEASEDIR, FUSE_ROOT_ID), 0);
	assert_int_equal(client_open(FUSE_OPENDIR, FUSE_ROOT_ID), 0);
}

static void short_requests_and_replies(void **state)
{
	AUTO(buf_free) struct buf request = { 0 };
	struct fuse_read_in in = { .size = 4 };
	size_t room = sizeof(struct fuse_out_header) + in.size;
	uint64_t file;

	(void)state;
	test_write(SHARE "/file", "four");
	file = client_opened("file");
	client_encode(&request, FUSE_READ, file, &in, sizeof(in));
	for (size_t len = 0; len < request.len; len++)
		assert_int_equal(client_send(request.data, len, room),
				 len < sizeof(struct fuse_in_header) ? NO_REPLY : -EINVAL);
	for (size_t len = 1; len < room; len++)
		assert_int_equal(client_send(request.data, request.len, len),
				 len < sizeof(struct fuse_out_header) ? NO_REPLY : -EINVAL);
	assert_int_equal(client_send(request.data, request.len, room), 0);
	assert_int_equal(client_call(FUSE_READ, file, &in, sizeof(in) - 1), -EINVAL);
	assert_int_equal(client_read(FUSE_READ, file, UINT64_MAX, 1), -EINVAL);
	assert_int_equal(client_read(FUSE_READ, file, 0, REQUEST_READ_MAX + 1), -EINVAL);
	assert_int_equal(client_read(FUSE_READDIR, client_opened(""), 0, 8), -EINVAL);
}

static void survives_requests_in_any_order(void **state)
{
	static const char *const names[] = { "shares", "s", "dir", "file", "link" };
	uint64_t known[8] = { FUSE_ROOT_ID };
	uint64_t seed = 1;

	(void)state;
	test_write(SHARE "/file", "text");
	test_write(SHARE "/dir/file", "text");
	assert_ok(symlink("dir", SHARE "/link"));
	client_restart(5);
	for (int i = 0; i < 50000; i++) {
		uint64_t node = known[test_random(&seed, ARRAY_LEN(known))];
		uint64_t body[5] = { test_random(&seed, 2) << 2, 0, test_random(&seed, 600) };

		if (test_random(&seed, 2))
			client_call(test_random(&seed, FUSE_TMPFILE), node, body, sizeof(body));
		else if (client_lookup(node, names[test_random(&seed, ARRAY_LEN(names))]) == 0)
			known[1 + test_random(&seed, ARRAY_LEN(known) - 1)] =
				reply_as(fuse_entry_out)->nodeid;
	}
	assert_int_equal(client_ask(FUSE_DESTROY, 0), 0);
	assert_string_equal(client_text(client_opened("dir/file")), "text");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fs_test(nothing_writes),
		fs_test(names_must_be_plain),
		fs_test(forgotten_ids_stay_stale),
		fs_test(links_are_never_followed),
		fs_test(a_folder_swapped_for_a_link_in_mid_walk_leads_nowhere),
		fs_test(a_fifo_in_a_files_place_is_not_opened),
		fs_test(handles_end_with_their_share),
		fs_test(depth_and_nodes_are_limited),
		fs_test(handles_are_limited),
		fs_test(short_requests_and_replies),
		fs_test(survives_requests_in_any_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
