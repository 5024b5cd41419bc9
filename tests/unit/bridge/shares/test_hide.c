#include <stdio.h>
#include <string.h>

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

static void hidden_names_are_neither_found_nor_listed(void **state)
{
	(void)state;
	assert_ok(hide_add_all(&client_hide, ARGV(".env", "conf/keys/"), &test_err));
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
	assert_ok(hide_add(&client_hide, "keys", &test_err));
	assert_int_equal(client_read(FUSE_READ, file, 0, 4), -ESTALE);
	assert_int_equal(client_open(FUSE_OPEN, file), -ESTALE);
}

static void the_base_store_and_the_shares_themselves_stay(void **state)
{
	(void)state;
	assert_ok(hide_add(&client_hide, "*", &test_err));
	test_write("root/base/objects/pack/one", "");
	test_write(SHARE "/pack", "");
	assert_int_not_equal(find(find(find(FUSE_ROOT_ID, "base"), "objects"), "pack"), 0);
	assert_int_equal(find(client_node(""), "pack"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fs_test(hidden_names_are_neither_found_nor_listed),
		fs_test(kept_nodes_and_handles_are_judged_again),
		fs_test(the_base_store_and_the_shares_themselves_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
