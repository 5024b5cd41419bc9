/* What a well-behaved guest sees, also while the host changes things. */
#include "tests/unit/bridge/shares/client.h"

#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/resource.h>

#include "bridge/shares/handles.h"
#include "common/base/strv.h"
#include "common/wire/guest.h"

static void agrees_on_features(void **state)
{
	struct fuse_init_in in = { .major = 7, .minor = 37, .flags = ~FUSE_CACHE_SYMLINKS };

	(void)state;
	assert_int_equal(client_call(FUSE_INIT, 0, &in, sizeof(in)), 0);
	assert_true(reply_as(fuse_init_out)->flags & FUSE_DO_READDIRPLUS);
	assert_false(reply_as(fuse_init_out)->flags & (FUSE_CACHE_SYMLINKS | FUSE_WRITEBACK_CACHE));
	assert_int_equal(reply_as(fuse_init_out)->max_pages, 256);
	assert_int_equal(client_ask(FUSE_FLUSH, FUSE_ROOT_ID), -ENOSYS);
	assert_int_equal(client_ask(FUSE_GETXATTR, FUSE_ROOT_ID), -ENOSYS);
	assert_int_equal(client_ask(FUSE_STATFS, FUSE_ROOT_ID), 0);
	assert_int_equal(reply_as(fuse_statfs_out)->st.namelen, 255);
	in.minor = 30;
	assert_int_equal(client_call(FUSE_INIT, 0, &in, sizeof(in)), -EPROTO);
}

static void reads_a_file_as_the_guests_own(void **state)
{
	uint64_t file;

	(void)state;
	test_write(SHARE "/a/file", "content");
	assert_ok(chmod(SHARE "/a/file", 06750));
	file = client_opened("a/file");
	assert_int_equal(client_ask(FUSE_GETATTR, file), 0);
	assert_int_equal(reply_as(fuse_attr_out)->attr.mode, S_IFREG | 0750);
	assert_int_equal(reply_as(fuse_attr_out)->attr.uid, GUEST_UID);
	assert_int_equal(reply_as(fuse_attr_out)->attr.gid, GUEST_GID);
	assert_int_equal(reply_as(fuse_attr_out)->attr.size, 7);
	assert_int_equal(client_read(FUSE_READ, file, 2, 3), 0);
	assert_string_equal(buf_str(&client_reply), "nte");
	assert_int_equal(client_read(FUSE_READ, file, 99, 3), 0);
	assert_int_equal(client_reply.len, 0);
	assert_int_equal(client_ask(FUSE_RELEASE, file), 0);
	assert_int_equal(client_read(FUSE_READ, file, 0, 3), -EBADF);
	assert_int_equal(client_ask(FUSE_RELEASE, file), -EBADF);
}

static void absence_is_brief(void **state)
{
	(void)state;
	assert_int_equal(client_lookup(client_node(""), "new"), 0);
	assert_int_equal(reply_as(fuse_entry_out)->nodeid, 0);
	assert_int_equal(reply_as(fuse_entry_out)->entry_valid, 1);
	assert_int_equal(client_lookup(FUSE_ROOT_ID, "base"), -ENOENT);
	test_write(SHARE "/new", "here");
	assert_string_equal(client_text(client_opened("new")), "here");
}

/* Lists an open folder page by page, as a guest does. */
static void list(uint32_t opcode, uint64_t dir, struct strv *names)
{
	size_t entry_len = opcode == FUSE_READDIRPLUS ? sizeof(struct fuse_entry_out) : 0;
	uint64_t offset = 0;

	do {
		assert_int_equal(client_read(opcode, dir, offset, 4096), 0);
		for (size_t at = 0; at < client_reply.len;) {
			const struct fuse_dirent *dirent =
				(const void *)(client_reply.data + at + entry_len);
			AUTO_FREE char *name = xstrndup(dirent->name, dirent->namelen);

			strv_push(names, name);
			offset = dirent->off;
			at += entry_len + FUSE_DIRENT_SIZE(dirent);
		}
	} while (client_reply.len > 0);
	strv_sort(names);
}

static void assert_lists(uint32_t opcode, uint64_t dir, const char *expected)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	list(opcode, dir, &names);
	for (size_t i = 0; i < names.len; i++)
		buf_printf(&text, "%s ", names.items[i]);
	assert_string_equal(buf_str(&text), expected);
}

static void shows_only_files_folders_and_links(void **state)
{
	uint64_t share = client_opened("");

	(void)state;
	test_write(SHARE "/dir/file", "");
	test_write(SHARE "/file", "");
	assert_ok(symlink("/outside", SHARE "/link"));
	assert_ok(mkfifo(SHARE "/fifo", 0600));
	assert_ok(mknod(SHARE "/socket", S_IFSOCK | 0600, 0));
	assert_lists(FUSE_READDIR, share, ". .. dir file link ");
	assert_lists(FUSE_READDIRPLUS, share, ". .. dir file link ");
	assert_int_equal(client_lookup(share, "fifo"), 0);
	assert_int_equal(reply_as(fuse_entry_out)->nodeid, 0);
	assert_int_equal(client_ask(FUSE_READLINK, client_node("link")), 0);
	assert_string_equal(buf_str(&client_reply), "/outside");
}

static void assert_link(const char *name, const char *target, const char *shown)
{
	AUTO_FREE char *path = xasprintf(SHARE "/%s", name);

	assert_ok(symlink(target, path));
	assert_int_equal(client_lookup(client_node(""), name), 0);
	assert_int_equal(reply_as(fuse_entry_out)->attr.size, strlen(shown));
	assert_int_equal(client_ask(FUSE_READLINK, client_node(name)), 0);
	assert_string_equal(buf_str(&client_reply), shown);
}

static void an_absolute_symlink_into_a_share_leads_there_in_the_guest(void **state)
{
	(void)state;
	test_write("root/origins/.keep", "");
	assert_ok(symlink("/o", "root/origins/outer"));
	assert_ok(symlink("/o/some/where/lib", "root/origins/inner"));
	assert_link("longer", "/o/file", "/shares/outer/file");
	assert_link("shorter", "/o/some/where/lib/a", "/shares/inner/a");
	assert_link("top", "/o", "/shares/outer");
	assert_link("unshared", "/other", "/other");
	assert_link("relative", "o/file", "o/file");
}

static void lists_what_it_cannot_examine(void **state)
{
	const uid_t nobody = 65534;
	uint64_t dir;

	(void)state;
	test_write(SHARE "/dir/file", "");
	assert_ok(mkfifo(SHARE "/dir/fifo", 0600));
	dir = client_opened("dir");
	assert_ok(chmod("root", 0755) | chmod("root/shares", 0755) | chmod(SHARE, 0755));
	assert_ok(chmod(SHARE "/dir", 0444));
	setfsuid(nobody); /* for root, whom no mode stops */
	assert_lists(FUSE_READDIR, dir, ". .. file ");
	assert_lists(FUSE_READDIRPLUS, dir, ". .. file ");
	assert_int_equal(client_lookup(dir, "file"), -EACCES);
	setfsuid(geteuid());
}

static void a_replaced_file_is_another_node(void **state)
{
	uint64_t old;

	(void)state;
	test_write(SHARE "/file", "old");
	old = client_opened("file");
	test_write("new", "new");
	assert_ok(rename("new", SHARE "/file"));
	assert_int_equal(client_open(FUSE_OPEN, old), -ESTALE);
	assert_string_equal(client_text(client_opened("file")), "new");
	assert_string_equal(client_text(old), "old");
	assert_int_equal(client_ask(FUSE_GETATTR, old), 0);
}

static void a_rewrite_drops_the_guests_cache(void **state)
{
	uint64_t file;

	(void)state;
	test_write(SHARE "/file", "old");
	file = client_opened("file");
	test_write(SHARE "/file", "new");
	assert_int_equal(client_opened("file"), file);
	assert_false(reply_as(fuse_open_out)->open_flags & FOPEN_KEEP_CACHE);
	assert_string_equal(client_text(file), "new");
}

/* No file can be made with an old ctime, so this borrows one. */
static void an_unchanged_file_keeps_the_guests_cache(void **state)
{
	uint64_t file;

	(void)state;
	assert_ok(rename("root", "unused"));
	assert_ok(symlink(TEST_SOURCE_DIR, "root"));
	client_restart(NODES_MAX);
	assert_int_equal(client_lookup(FUSE_ROOT_ID, "LICENSE"), 0);
	file = reply_as(fuse_entry_out)->nodeid;
	assert_int_equal(client_open(FUSE_OPEN, file), 0);
	assert_int_equal(client_open(FUSE_OPEN, file), 0);
	assert_true(reply_as(fuse_open_out)->open_flags & FOPEN_KEEP_CACHE);
}

/* Makes names 0, 1, ... for one file, which is much quicker than making as many files. */
static void make_many(size_t count)
{
	test_write("model", "many");
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *path = xasprintf(SHARE "/%zu", i);

		assert_ok(link("model", path));
	}
}

static void outgrows_the_descriptor_limit(void **state)
{
	AUTO(strv_free) struct strv names = { 0 };
	uint64_t files[3000];
	struct rlimit usual;
	uint64_t pack;

	(void)state;
	make_many(ARRAY_LEN(files));
	assert_ok(getrlimit(RLIMIT_NOFILE, &usual));
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, usual.rlim_max }));
	client_restart(NODES_MAX);
	test_write(SHARE "/pack", "deleted");
	pack = client_opened("pack");
	assert_ok(unlink(SHARE "/pack"));

	list(FUSE_READDIRPLUS, client_opened(""), &names);
	assert_int_equal(names.len, 2 + ARRAY_LEN(files));
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		assert_string_not_equal(names.items[i + 2], names.items[i + 1]);
		files[i] = client_opened(names.items[i + 2]);
	}
	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		assert_string_equal(client_text(files[i]), "many");
	assert_string_equal(client_text(pack), "deleted");
	assert_ok(setrlimit(RLIMIT_NOFILE, &usual));
}

static void outgrows_the_node_limit(void **state)
{
	AUTO(strv_free) struct strv names = { 0 };
	uint64_t idle;
	uint64_t held;

	(void)state;
	make_many(200);
	client_restart(10);
	idle = client_node("0");
	held = client_opened("1");
	list(FUSE_READDIRPLUS, client_opened(""), &names);
	assert_int_equal(names.len, 202);
	assert_int_equal(client_ask(FUSE_GETATTR, idle), -ESTALE);
	assert_string_equal(client_text(client_opened("0")), "many");
	assert_string_equal(client_text(held), "many");
}

static uint64_t found_in(uint64_t dir, const char *name)
{
	assert_int_equal(client_lookup(dir, name), 0);
	return reply_as(fuse_entry_out)->nodeid;
}

static void of_the_nix_store_only_the_closure_shows_and_that_whole(void **state)
{
	AUTO(strv_free) struct strv names = { 0 };
	uint64_t store;

	(void)state;
	test_write("root/nix/store/a-tool/id_rsa", "");
	test_write("root/nix/store/a-tool-2/file", "");
	test_write("root/nix/store/b-file", "");
	test_write("root/nix/store/.links/hash", "");
	store = found_in(found_in(FUSE_ROOT_ID, "nix"), "store");
	assert_int_equal(found_in(store, "a-tool"), 0);

	test_write("root/nix/closure", "/nix/store/a-tool\nb-file\n1\n\n0\n");
	assert_int_not_equal(found_in(found_in(store, "a-tool"), "id_rsa"), 0);
	assert_int_equal(found_in(store, "a-tool-2"), 0);
	assert_int_equal(found_in(store, "b-file"), 0);
	assert_int_equal(client_open(FUSE_OPENDIR, store), 0);
	list(FUSE_READDIRPLUS, store, &names);
	assert_int_equal(names.len, 3);
	assert_string_equal(names.items[2], "a-tool");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fs_test(agrees_on_features),
		fs_test(of_the_nix_store_only_the_closure_shows_and_that_whole),
		fs_test(reads_a_file_as_the_guests_own),
		fs_test(absence_is_brief),
		fs_test(shows_only_files_folders_and_links),
		fs_test(an_absolute_symlink_into_a_share_leads_there_in_the_guest),
		fs_test(lists_what_it_cannot_examine),
		fs_test(a_replaced_file_is_another_node),
		fs_test(a_rewrite_drops_the_guests_cache),
		fs_test(an_unchanged_file_keeps_the_guests_cache),
		fs_test(outgrows_the_descriptor_limit),
		fs_test(outgrows_the_node_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
