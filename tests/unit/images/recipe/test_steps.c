#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <utime.h>

#include "images/recipe/steps.h"
#include "tests/unit/support/test.h"

DEFINE_AUTO(struct archive, archive_read_free)

static void make_steps(const char *text, struct steps *out)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };

	test_write("r.yaml", text);
	assert_ok(recipe_read("r.yaml", &recipe, &test_err));
	assert_ok(steps_from_recipe(&recipe, out, &test_err));
}

static void assert_step(const struct step *step, const char *title, const char *allow,
			const char *last_arg)
{
	AUTO(buf_free) struct buf rules = { 0 };

	for (size_t i = 0; i < step->allow.len; i++)
		buf_printf(&rules, "%s%s", i ? " " : "", step->allow.items[i]);
	assert_string_equal(step->title, title);
	assert_string_equal(buf_str(&rules), allow);
	assert_string_equal(step->argv.items[step->argv.len - 1], last_arg);
}

static void the_order_is_fixed_and_each_step_reaches_only_its_own(void **state)
{
	AUTO(steps_free) struct steps steps = { 0 };

	(void)state;
	make_steps("run: [make, \"\\n a\\e[2J\\nb\"]\nallow: [a.test]\nnpm: [x@>1]\n"
		   "files: [{path: /a, content: a}]\npackages: [jq, bc]\n",
		   &steps);
	assert_int_equal(steps.len, 6);
	assert_step(&steps.items[0], "node: Node and npm, in /opt/vmrun", "@apt @npm", "node");
	assert_step(&steps.items[1], "packages: jq bc", "@apt", "bc");
	assert_step(&steps.items[2], "npm: x@>1", "@npm", "x@>1");
	assert_step(&steps.items[3], "files: /a", "", "0:0");
	assert_step(&steps.items[4], "run: make", "a.test", "make");
	assert_step(&steps.items[5], "run: a\\x1b[2J ...", "a.test", "\n a\x1b[2J\nb");
}

static void variables_alone_need_no_step(void **state)
{
	AUTO(steps_free) struct steps steps = { 0 };

	(void)state;
	make_steps("env: {A: b}\npackages: []\nnpm:\nfiles: []\n", &steps);
	assert_int_equal(steps.len, 0);
}

static void recipes_share_the_node_step(void **state)
{
	AUTO(steps_free) struct steps one = { 0 };
	AUTO(steps_free) struct steps other = { 0 };

	(void)state;
	make_steps("node: true", &one);
	make_steps("{packages: jq, npm: x}", &other);
	assert_int_equal(one.items[0].argv.len, other.items[0].argv.len);
	for (size_t i = 0; i < one.items[0].argv.len; i++)
		assert_string_equal(one.items[0].argv.items[i], other.items[0].argv.items[i]);
}

static void list_archive(const struct buf *data, struct buf *listing)
{
	AUTO(archive_read_free_ptr) struct archive *tar = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_format_tar(tar);
	assert_int_equal(archive_read_open_memory(tar, data->data, data->len), ARCHIVE_OK);
	while (archive_read_next_header(tar, &entry) == ARCHIVE_OK) {
		char content[16] = "";

		assert_true(archive_read_data(tar, content, sizeof(content) - 1) >= 0);
		buf_printf(listing, "%s %o %s\n", archive_entry_pathname(entry),
			   archive_entry_mode(entry), archive_entry_symlink(entry) ?: content);
	}
}

static void the_archive_depends_on_content_alone(void **state)
{
	static const char text[] =
		"files: [{path: /t, source: tree}, {path: /é, content: x, mode: 700}]";
	AUTO(steps_free) struct steps first = { 0 };
	AUTO(steps_free) struct steps second = { 0 };
	AUTO(buf_free) struct buf listing = { 0 };

	(void)state;
	test_write("tree/b\xff", "b");
	assert_return_code(symlink("/nowhere", "tree/a"), errno);
	make_steps(text, &first);
	list_archive(&first.items[0].input, &listing);
	assert_string_equal(buf_str(&listing), "0/t/ 40755 \n0/t/a 120777 /nowhere\n"
					       "0/t/b\xff 100644 b\n1/é 100700 x\n");

	assert_return_code(utime("tree/b\xff", &(struct utimbuf){ 1, 1 }), errno);
	assert_return_code(chmod("tree/b\xff", 0660), errno);
	make_steps(text, &second);
	assert_int_equal(first.items[0].input.len, second.items[0].input.len);
	assert_memory_equal(first.items[0].input.data, second.items[0].input.data,
			    first.items[0].input.len);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_order_is_fixed_and_each_step_reaches_only_its_own),
		scratch_test(variables_alone_need_no_step),
		scratch_test(recipes_share_the_node_step),
		scratch_test(the_archive_depends_on_content_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
