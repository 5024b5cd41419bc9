#include "common/base/alloc.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/container/file.h"

#define MAIN ".devcontainer/devcontainer.json"
#define CPU ".devcontainer/cpu/devcontainer.json"
#define GPU ".devcontainer/gpu/devcontainer.json"

static char *find(const char *value, const char *const *paths, struct err *err)
{
	AUTO(tree_listing_free) struct tree_listing tree = { 0 };

	for (; *paths; paths++)
		strv_push_owned(&tree.entries, xasprintf("100644 blob 1\t%s", *paths));
	return container_find_file(&tree, &environment_kinds[ENVIRONMENT_DEVCONTAINER], value, err);
}

static void assert_finds(const char *value, const char *const *paths, const char *expected)
{
	struct err err;
	AUTO_FREE char *file = find(value, paths, &err);

	assert_non_null(file);
	assert_string_equal(file, expected);
}

static void assert_refuses(const char *value, const char *const *paths, const char *expected)
{
	struct err err;
	AUTO_FREE char *file = find(value, paths, &err);

	assert_null(file);
	assert_contains(err.text, expected);
}

static void the_places_count_in_the_order_of_the_specification(void **state)
{
	(void)state;
	assert_finds("devcontainer", ARGV(CPU, GPU, ".devcontainer.json", MAIN), MAIN);
	assert_finds("devcontainer", ARGV(CPU, ".devcontainer.json"), ".devcontainer.json");
	assert_finds("devcontainer", ARGV(CPU, ".devcontainer/gpu/Dockerfile"), CPU);
	assert_refuses("devcontainer", ARGV(".devcontainer/a/b/devcontainer.json", "sub/" CPU),
		       "needs a " MAIN);
}

static void a_name_chooses_among_several(void **state)
{
	(void)state;
	assert_refuses("devcontainer", ARGV(CPU, GPU), "devcontainer:NAME, from: cpu, gpu");
	assert_finds("devcontainer:gpu", ARGV(MAIN, CPU, GPU), GPU);
	assert_refuses("devcontainer:gpu", ARGV(MAIN, CPU), "needs a " GPU);
	assert_refuses("devcontainer:*", ARGV(CPU), "from: cpu");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_places_count_in_the_order_of_the_specification),
		cmocka_unit_test(a_name_chooses_among_several),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
