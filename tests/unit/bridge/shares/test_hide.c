#include <stdio.h>
#include <string.h>

#include "bridge/hide/decider.h"
#include "bridge/shares/launch.h"
#include "common/os/dir.h"
#include "tests/unit/bridge/shares/client.h"

/* The node of name in dir, or 0 if the guest is told that there is none. */
static uint64_t find(uint64_t dir, const char *name)
{
	assert_int_equal(client_lookup(dir, name), 0);
	return reply_as(fuse_entry_out)->nodeid;
}

static bool lists(uint32_t opcode, const char *dir, const char *name)
{
	assert_int_equal(client_read(opcode, client_opened(dir), 0, 4096), 0);
	return memmem(client_reply.data, client_reply.len, name, strlen(name)) != NULL;
}

static void wait_for_new_rules(void)
{
	usleep(DECIDER_CACHE_MS * 1000);
}

static void hidden_names_are_neither_found_nor_listed(void **state)
{
	(void)state;
	assert_ok(hide_add_all(&client_policy.hide, ARGV("conf/keys/"), &test_err));
	test_write(SHARE "/conf/keys/one", "");
	test_write(SHARE "/conf/conf/keys/two", "");
	test_write(SHARE "/conf/plain", "");
	assert_int_equal(rename(SHARE "/conf/conf/keys/two", SHARE "/conf/.env"), 0);

	assert_int_equal(find(client_node("conf"), ".env"), 0);
	assert_int_equal(find(client_node("conf"), "keys"), 0);
	assert_int_not_equal(find(client_node("conf/conf"), "keys"), 0);
	assert_true(lists(FUSE_READDIR, "conf", "plain"));
	assert_false(lists(FUSE_READDIR, "conf", ".env"));
	assert_false(lists(FUSE_READDIRPLUS, "conf", "keys"));
}

static void kept_nodes_and_handles_are_judged_again(void **state)
{
	uint64_t file;

	(void)state;
	test_write(SHARE "/keys/one", "text");
	file = client_opened("keys/one");
	assert_ok(hide_add(&client_policy.hide, "keys", &test_err));
	wait_for_new_rules();
	assert_int_equal(client_read(FUSE_READ, file, 0, 4), -ESTALE);
	assert_int_equal(client_open(FUSE_OPEN, file), -ESTALE);
}

static void append(const char *path, const char *text)
{
	FILE *file = fopen(path, "ae");

	assert_non_null(file);
	fputs(text, file);
	assert_ok(fclose(file));
}

static void an_open_file_does_not_show_what_is_written_under_another_name(void **state)
{
	(void)state;
	for (const char *const *to = ARGV((SHARE "/.env"), "outside"); *to; to++) {
		uint64_t file;

		test_write(SHARE "/.env.example", "KEY");
		file = client_opened(".env.example");
		append(SHARE "/.env.example", "=");
		assert_string_equal(client_text(file), "KEY=");
		assert_ok(rename(SHARE "/.env.example", *to));
		assert_string_equal(client_text(file), "KEY=");
		append(*to, "TOKEN");
		assert_int_equal(client_read(FUSE_READ, file, 0, 9), -ESTALE);
	}
}

static void a_private_key_is_listed_but_cannot_be_read(void **state)
{
	AUTO_FREE char *body = xasprintf("%064d\n", 0);
	uint64_t file;

	(void)state;
	test_write(SHARE "/deploy", "-----BEGIN PRIVATE KEY-----\n");
	file = client_opened("deploy");
	assert_contains(client_text(file), "BEGIN");
	append(SHARE "/deploy", body);
	assert_int_equal(client_read(FUSE_READ, file, 0, 99), -EACCES);
	assert_int_equal(client_open(FUSE_OPEN, file), -EACCES);
	assert_true(lists(FUSE_READDIR, "", "deploy"));
	assert_ok(hide_add(&client_policy.unhide, "deploy", &test_err));
	assert_contains(client_text(client_opened("deploy")), body);
}

static void the_base_store_and_the_shares_themselves_stay(void **state)
{
	(void)state;
	assert_ok(hide_add(&client_policy.hide, "*", &test_err));
	test_write("root/base/objects/pack/one", "");
	test_write(SHARE "/pack", "");
	assert_int_not_equal(find(find(find(FUSE_ROOT_ID, "base"), "objects"), "pack"), 0);
	assert_int_equal(find(client_node(""), "pack"), 0);
}

static void make_repository(void)
{
	AUTO_FREE char *origin = realpath(SHARE, NULL);

	test_write(SHARE "/.git/HEAD", "ref: refs/heads/main\n");
	test_write(SHARE "/.git/objects/info/packs", "");
	assert_ok(dir_make(SHARE "/.git/refs", 0700, &test_err));
	assert_ok(dir_make("root/" SHARES_ORIGINS, 0700, &test_err));
	assert_ok(symlink(origin, "root/" SHARES_ORIGINS "/s"));
}

static void a_new_ignore_rule_takes_an_open_file_away(void **state)
{
	uint64_t file;

	(void)state;
	make_repository();
	test_write(SHARE "/dir/file", "text");
	file = client_opened("dir/file");
	test_write(SHARE "/.gitignore", "dir/\n");
	wait_for_new_rules();
	assert_int_equal(client_read(FUSE_READ, file, 0, 4), -ESTALE);
	assert_int_equal(client_ask(FUSE_GETATTR, file), -ESTALE);
	assert_false(lists(FUSE_READDIRPLUS, "", "dir"));
	assert_int_equal(client_lookup(FUSE_ROOT_ID, SHARES_ORIGINS), -ENOENT);
}

static void a_folder_in_anothers_place_brings_its_own_rules(void **state)
{
	(void)state;
	make_repository();
	test_write(SHARE "/dir/file", "");
	test_write(SHARE "/next/file", "");
	test_write(SHARE "/next/.gitignore", "file");
	client_node("dir/file");
	assert_ok(rename(SHARE "/dir", SHARE "/old"));
	assert_ok(rename(SHARE "/next", SHARE "/dir"));
	assert_int_equal(find(client_node("dir"), "file"), 0);
}

static void settings_stay_scrubbed_once_their_repository_is_gone(void **state)
{
	uint64_t file;

	(void)state;
	make_repository();
	test_write(SHARE "/.git/config", "[remote \"o\"]\nurl=https://me:TOKEN@host\n");
	file = client_opened(".git/config");
	assert_ok(rename(SHARE "/.git", SHARE "/moved"));
	assert_ok(unlink(SHARE "/moved/HEAD"));
	assert_non_null(strstr(client_text(file), "url = https://host\n"));
	wait_for_new_rules();
	assert_int_equal(client_read(FUSE_READ, file, 0, 4), -ESTALE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fs_test(hidden_names_are_neither_found_nor_listed),
		fs_test(kept_nodes_and_handles_are_judged_again),
		fs_test(an_open_file_does_not_show_what_is_written_under_another_name),
		fs_test(a_private_key_is_listed_but_cannot_be_read),
		fs_test(the_base_store_and_the_shares_themselves_stay),
		fs_test(a_new_ignore_rule_takes_an_open_file_away),
		fs_test(a_folder_in_anothers_place_brings_its_own_rules),
		fs_test(settings_stay_scrubbed_once_their_repository_is_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
