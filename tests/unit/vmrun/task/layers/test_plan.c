#include "tests/unit/support/test.h"
#include "vmrun/task/layers/plan.h"

static void add_text(struct layer_plan *plan, struct recipe *recipe, const char *text)
{
	test_write("r.yaml", text);
	assert_ok(recipe_read("r.yaml", recipe, &test_err));
	assert_ok(layer_plan_add(plan, recipe, &test_err));
}

static void variables_need_a_layer_only_if_no_step_takes_them(void **state)
{
	static const struct {
		const char *text;
		size_t layers;
	} cases[] = {
		{ "from: c", 0 },
		{ "env: A=b", 1 },
		{ "{env: A=b, run: ls}", 1 },
		{ "{run: ls, services: {db: {run: a, ready: b}}}", 2 },
		{ "{env: A=b, node: true}", 2 },
		{ "{packages: jq, npm: a, files: [{path: /a, content: a}]}", STEPS_FIXED_MAX },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(recipe_free) struct recipe recipe = { 0 };
		AUTO(layer_plan_free) struct layer_plan plan = { 0 };
		size_t room = IMAGE_LAYERS_MAX - cases[i].layers;

		add_text(&plan, &recipe, cases[i].text);
		assert_ok(layer_plan_check_depth(&plan, room, &test_err));
		assert_fails(layer_plan_check_depth(&plan, room + 1, &test_err), "33 layers");
	}
}

static void steps_that_are_built_need_no_group(void **state)
{
	AUTO(recipe_free) struct recipe low = { 0 };
	AUTO(recipe_free) struct recipe top = { 0 };
	AUTO(layer_plan_free) struct layer_plan plan = { 0 };
	AUTO(strv_free) struct strv groups = { 0 };

	(void)state;
	add_text(&plan, &low, "{packages: jq, run: ls}");
	add_text(&plan, &top, "{run: [ls, ls], allow: [a.test, '@npm']}");
	layer_plan_groups(&plan, 0, 1, &groups);
	assert_int_equal(groups.len, 1);
	assert_string_equal(groups.items[0], "@npm");
	layer_plan_groups(&plan, 0, 0, &groups);
	assert_int_equal(groups.len, 2);
	assert_string_equal(groups.items[1], "@apt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(variables_need_a_layer_only_if_no_step_takes_them),
		cmocka_unit_test(steps_that_are_built_need_no_group),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
