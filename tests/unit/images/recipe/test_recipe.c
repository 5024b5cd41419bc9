#include <sys/stat.h>

#include "common/base/str.h"
#include "common/text/units.h"
#include "images/recipe/files.h"
#include "tests/unit/support/test.h"

static int read_text(const char *text, struct recipe *out)
{
	test_write("dir/r.yaml", text);
	return recipe_read("dir/r.yaml", out, &test_err);
}

static void assert_refused(const char *text, const char *error)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };

	assert_fails(read_text(text, &recipe), error);
}

static void assert_list(const struct strv *list, const char *const *expected)
{
	size_t i = 0;

	for (; i < list->len && expected[i]; i++)
		assert_string_equal(list->items[i], expected[i]);
	assert_int_equal(i, list->len);
	assert_null(expected[i]);
}

static void assert_member(const struct recipe_member *member, const char *path, mode_t mode,
			  const char *content)
{
	assert_string_equal(member->path, path);
	assert_int_equal(member->mode, mode);
	assert_string_equal(buf_str(&member->content), content);
}

static void every_key_is_read(void **state)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };

	(void)state;
	assert_ok(read_text("\xef\xbb\xbfname: web-1.2\r\nfrom: c\r\ndisk: 8G\r\nnode: yes\r\n"
			    "packages: [g++, 'jq=1.6-*  libc6:i386, go/bookworm-backports']\r\n"
			    "npm: ['@scope/tool@>=1.2 <2', JSONStream@latest]\r\n"
			    "run:\r\n- |\r\n  one\r\n  two\r\n- true\r\n"
			    "env: {V: 1.10, EMPTY: '', PS1: '$USER> '}\r\nallow: a.test\r\n",
			    &recipe));
	assert_string_equal(recipe.name, "web-1.2");
	assert_string_equal(recipe.from, "c");
	assert_int_equal(recipe.disk_bytes, 8 * GIB);
	assert_true(recipe.node);
	assert_list(&recipe.packages,
		    ARGV("g++", "jq=1.6-*", "libc6:i386", "go/bookworm-backports"));
	assert_list(&recipe.npm, ARGV("@scope/tool@>=1.2 <2", "JSONStream@latest"));
	assert_list(&recipe.run, ARGV("one\ntwo\n", "true"));
	assert_list(&recipe.env, ARGV("V=1.10", "EMPTY=", "PS1=$USER> "));
	assert_list(&recipe.allow, ARGV("a.test"));
}

static void a_file_gives_its_name(void **state)
{
	static const char *const cases[][2] = {
		{ "a/b.c/dev.yaml", "dev" },
		{ ".vmrun-image.yml", "vmrun-image" },
		{ "My  Image.v2.yaml", "my-image.v2" },
		{ "./Recipe", "recipe" },
		{ "日本.yaml", "image" },
		{ "dev.yaml.orig", "dev" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *name = recipe_name_from_path(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
		assert_ok(recipe_check_name(name, &test_err));
	}
}

static void from_counts_from_the_recipe(void **state)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };
	AUTO_FREE char *base = xasprintf("%s/base.yml", (char *)*state);

	test_write("base.yml", "");
	assert_ok(read_text("from: ../base.yml", &recipe));
	assert_string_equal(recipe.from, base);
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "# nothing\n", "is empty" },
		{ "pakages: [a]", "Did you mean 'packages'?" },
		{ "name: ../x", "r.yaml:1: name: '../x' cannot be an image's name" },
		{ "from: debian:12", "docker://HOST/NAME" },
		{ "from: docker://debian:12", "expected docker://HOST/NAME" },
		{ "from: gone.yaml", "from: cannot read the recipe" },
		{ "disk: 2T", "up to 1T" },
		{ "packages:\n- jq\n- -oDebug::X=1", "r.yaml:3: packages: '-oDebug::X=1' is not" },
		{ "packages: git-", "not a Debian package's name" },
		{ "packages: 'jq;id'", "not a Debian package's name" },
		{ "packages: ./local.deb", "not a Debian package's name" },
		{ "packages: '?installed'", "not a Debian package's name" },
		{ "npm: --registry=x", "not a package in npm's registry" },
		{ "npm: user/repo", "not a package in npm's registry" },
		{ "npm: a@file:../b", "not a package in npm's registry" },
		{ "npm: a b", "one to an item" },
		{ "services: [db]", "expected a map of services" },
		{ "services: {../db: {run: a, ready: b}}", "'../db' is not a service's name" },
		{ "services: {db: {run: a}}", "r.yaml:1: db: the service has no 'ready'" },
		{ "services: {db: {run: ' ', ready: b}}", "the service has no 'run'" },
		{ "services: {db: {run: a, redy: b}}", "Did you mean 'ready'?" },
		{ "services: {db: {run: a, ready: b, timeout: 1h}}", "up to 30m" },
		{ "run: ['']", "the command is empty" },
		{ "run:\n- echo a: b", "Quote the value" },
		{ "env: [TOKEN]", "TOKEN has no value" },
		{ "env: {TOKEN: }", "TOKEN has no value" },
		{ "env: {1A: b}", "not a variable's name" },
		{ "env: {A=b: c}", "cannot contain '='" },
		{ "env: {PATH: '/opt/bin:$PATH'}", "would not be expanded" },
		{ "env: ['GOPATH=${HOME}/go']", "would not be expanded" },
		{ "files: [{path: /a}]", "either 'content' or 'source'" },
		{ "files: [{path: /a, content: a, source: b}]", "either 'content' or 'source'" },
		{ "files: [{path: a, content: a}]", "a full path" },
		{ "files: [{path: /a/../b, content: a}]", "a full path" },
		{ "files: [{path: /a/, content: a}]", "Add the file's name" },
		{ "files: [{path: ~/repo/a, content: a}]", "kept for each task's clone" },
		{ "files: [{path: /run/a, content: a}]", "each boot" },
		{ "files: [{path: /a, content: a, mode: 493}]", "in octal" },
		{ "files: [{path: /a, content: a, mode: 4755}]", "chmod" },
		{ "files: [{path: /a, content: a, owner: --from=x}]", "not an owner" },
		{ "files: [{path: /a, source: gone}]", "dir/gone: No such file" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_refused(cases[i][0], cases[i][1]);
}

static void files_come_from_text_and_from_the_folder(void **state)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };

	(void)state;
	test_write("dir/tree/sub/tool", "#!/bin/sh\r\n");
	test_write("dir/tree/.git/config", "token");
	test_write("dir/note", "n");
	test_write("private", "key");
	assert_return_code(chmod("dir/tree/sub/tool", 0700), errno);
	assert_return_code(symlink("../../private", "dir/tree/link"), errno);
	assert_ok(read_text("files:\n"
			    "- {path: ~/.rc, content: '', mode: 0600}\n"
			    "- {path: /opt//t/, source: ./tree, owner: 7}\n"
			    "- {path: /etc/, source: note, owner: 'root:adm', mode: 0o440}\n",
			    &recipe));
	assert_int_equal(recipe.file_count, 3);
	assert_string_equal(recipe.files[0].owner, "agent:");
	assert_member(recipe.files[0].members, "/home/agent/.rc", S_IFREG | 0600, "");

	assert_string_equal(recipe.files[1].owner, "7:7");
	assert_int_equal(recipe.files[1].member_count, 4);
	assert_member(&recipe.files[1].members[0], "/opt/t", S_IFDIR | 0755, "");
	assert_member(&recipe.files[1].members[1], "/opt/t/link", S_IFLNK | 0777, "../../private");
	assert_member(&recipe.files[1].members[3], "/opt/t/sub/tool", S_IFREG | 0755,
		      "#!/bin/sh\r\n");

	assert_string_equal(recipe.files[2].owner, "root:adm");
	assert_member(recipe.files[2].members, "/etc/note", S_IFREG | 0440, "n");
	assert_int_equal(recipe.inputs.len, 2);
	assert_true(str_ends_with(recipe.inputs.items[0], "/dir/tree/sub/tool"));
}

static void nothing_outside_the_folder_is_read(void **state)
{
	(void)state;
	test_write("private/key", "key");
	test_write("dir/odd/file", "");
	assert_return_code(symlink("../private/key", "dir/key"), errno);
	assert_return_code(symlink("../private", "dir/door"), errno);
	assert_return_code(mkfifo("dir/odd/pipe", 0600), errno);
	assert_refused("files: [{path: /a, source: key}]", "dir/key is a symlink");
	assert_refused("files: [{path: /a, source: door/key}]", "dir/door is a symlink");
	assert_refused("files: [{path: /a, source: door/}]", "dir/door is a symlink");
	assert_refused("files: [{path: /a, source: odd/../../private}]", "within the recipe's");
	assert_refused("files: [{path: /a, source: /private}]", "within the recipe's");
	assert_refused("files: [{path: /a, source: ~/private}]", "within the recipe's");
	assert_refused("files: [{path: /a, source: odd}]", "odd/pipe is not a file");
}

static void assert_repeats_refused(const char *head, const char *item, int count, const char *error)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, head);
	for (int i = 0; i < count; i++)
		buf_puts(&text, item);
	assert_refused(buf_str(&text), error);
}

static void limits_hold(void **state)
{
	AUTO(buf_free) struct buf deep = { 0 };

	(void)state;
	assert_repeats_refused("run:\n", "- a\n", RECIPE_RUN_MAX + 1, "28 commands");
	assert_repeats_refused("run: ", "a", RECIPE_ITEM_BYTES_MAX + 1, "65536 bytes");
	assert_repeats_refused("packages:", " jq", RECIPE_LIST_MAX + 1, "1000 items");
	assert_repeats_refused("env:\n", "- A=123456\n", RECIPE_LIST_MAX + 1, "1000 items");
	assert_repeats_refused("files:\n", "- {path: /a, content: a}\n", RECIPE_LIST_MAX + 1,
			       "1000 items");

	test_write("dir/half", "");
	assert_return_code(truncate("dir/half", RECIPE_FILES_BYTES_MAX / 2 + 1), errno);
	assert_repeats_refused("files:\n", "- {path: /a, source: half}\n", 2, "64M in all");

	buf_puts(&deep, "dir");
	for (int i = 0; i < RECIPE_FILES_DEPTH_MAX; i++)
		buf_puts(&deep, "/d");
	buf_puts(&deep, "/file");
	test_write(buf_str(&deep), "");
	assert_repeats_refused("files:\n", "- {path: /a, source: d}\n", 200, "10000 files");
	buf_puts(&deep, "s/d/file");
	test_write(buf_str(&deep), "");
	assert_refused("files: [{path: /a, source: d}]", "more than 64 folders");
}

static void shipped_recipes_are_sound(void **state)
{
	AUTO(strv_free) struct strv names = { 0 };

	(void)state;
	recipe_list_shipped(&names);
	assert_true(strv_contains(&names, "c") && strv_contains(&names, "node") &&
		    strv_contains(&names, "python") && strv_contains(&names, "docker"));
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = recipe_find_shipped(names.items[i]);
		AUTO(recipe_free) struct recipe recipe = { 0 };

		assert_ok(recipe_read(path, &recipe, &test_err));
		assert_string_equal(recipe.name, names.items[i]);
		assert_null(recipe.from);
	}
	assert_null(recipe_find_shipped("none"));
	assert_null(recipe_find_shipped("../recipes/c"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_key_is_read),
		cmocka_unit_test(a_file_gives_its_name),
		scratch_test(from_counts_from_the_recipe),
		scratch_test(mistakes_are_named),
		scratch_test(files_come_from_text_and_from_the_folder),
		scratch_test(nothing_outside_the_folder_is_read),
		scratch_test(limits_hold),
		cmocka_unit_test(shipped_recipes_are_sound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
