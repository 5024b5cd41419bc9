#include <sys/stat.h>

#include "images/recipe/files.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/launch/away/order.h"
#include "vmrun/task/launch/away/portable.h"

#define KEY "key-canary"
#define VALUE "value-canary"

/* A launch on the machine "box", as far as it gets before any link is opened. */
struct site {
	struct places places;
	struct config config;
	struct seed seed;
	struct launch launch;
	struct buf text;
};

static void site_free(struct site *site)
{
	buf_free(&site->text);
	launch_free(&site->launch);
	seed_free(&site->seed);
	config_free(&site->config);
	places_free(&site->places);
}

static int prepare(struct site *site, const char *here, const char *settings)
{
	struct config *config = &site->config;
	struct launch *launch = &site->launch;
	struct task *task = &config->task;

	*site = (struct site){ .places = { xasprintf("%s/config", here),
					   xasprintf("%s/state", here),
					   xasprintf("%s/data", here) },
			       .config.places = &site->places,
			       .launch = { .task = task, .control = CONTROL_INIT } };
	task->name = xstrdup("t");
	task->machine = xstrdup("box");
	task->repo = xasprintf("%s/r", here);
	test_write("r/file", "");
	test_write("config/config.yaml", settings);
	setenv("MODEL_KEY", KEY, 1);
	setenv("MINE", VALUE, 1);
	if (settings_load(&config->settings, &site->places, task->repo, &test_err) < 0 ||
	    configure_task(config, &test_err) < 0 ||
	    network_access_prepare(&site->places, task, &config->preset, &launch->secrets,
				   &test_err) < 0 ||
	    configure_host(config, &test_err) < 0 ||
	    portable_check_task(task, &launch->secrets, &test_err) < 0)
		return -1;
	assert_ok(launch_use_config(launch, config, &site->seed, &test_err));
	assert_ok(caller_gather(task, false, &launch->caller, &test_err));
	return order_write(ORDER_NEW, launch, &site->text, &test_err);
}

static bool holds(const struct buf *bytes, const char *text)
{
	return memmem(buf_str(bytes), bytes->len, text, strlen(text));
}

static void assert_same_bytes(const struct buf *a, const struct buf *b)
{
	assert_int_equal(a->len, b->len);
	assert_memory_equal(buf_str(a), buf_str(b), a->len);
}

static void a_recipe_arrives_whole_but_for_its_hidden_files(void **state)
{
	AUTO(site_free) struct site site = { 0 };
	AUTO(order_free) struct order order = ORDER_INIT;
	const struct recipe *got;

	test_write("config/tools/.env", "hidden");
	test_write("config/tools/\xff", "\xfe not UTF-8");
	assert_ok(chmod("config/tools/\xff", 0755));
	test_write("config/below.yaml", "{from: docker, packages: [jq], node: true, disk: 9G}");
	test_write("config/top.yaml",
		   "{from: ./below.yaml, run: [make], env: {A: b}, allow: ['@apt'], npm: [x],\n"
		   " files: [{path: /x, source: tools, owner: agent}],\n"
		   " services: {db: {run: serve, ready: ping}}}");
	test_write("config/data", "#cloud-config\npackages: [vim]\nruncmd: [date]\n");
	assert_ok(prepare(&site, *state,
			  "{image: ./top.yaml, user-data: data, agent: claude, secrets: "
			  "{anthropic: {from-env: MODEL_KEY}},\n"
			  " setup: {run: [./prepare], inputs: [lock]}}"));
	assert_ok(order_read(&site.places, &site.text, &order, &test_err));

	assert_string_equal(order.config.settings.chain.base, "docker");
	assert_int_equal(order.config.settings.chain.len, 2);
	got = order.config.settings.chain.recipes;
	assert_true(got[1].node && got[1].disk_bytes == 9 * GIB &&
		    strv_contains(&got[1].packages, "jq"));
	assert_true(strv_contains(&got->run, "make") && strv_contains(&got->env, "A=b") &&
		    strv_contains(&got->allow, "@apt") && strv_contains(&got->npm, "x"));
	assert_string_equal(got->services.items[0].ready, "ping");
	assert_contains(got->files->owner, "agent");
	assert_int_equal(got->files->member_count, 2);
	assert_string_equal(got->files->members[1].path, "/x/\xff");
	assert_int_equal(got->files->members[1].mode, S_IFREG | 0755);
	assert_string_equal(got->files->members[1].content.data, "\xfe not UTF-8");

	assert_true(order.config.preset.has_recipe && order.config.preset.recipe.npm.len > 0);
	assert_true(strv_contains(&order.config.settings.userdata.packages, "vim"));
	assert_same_bytes(&order.config.settings.userdata.request.body,
			  &site.config.settings.userdata.request.body);
	assert_true(strv_contains(&order.config.settings.setup.run, "./prepare"));
	assert_true(order.launch.secrets.items[0].filter.rules.len > 0);
	assert_null(order.config.task.machine);
}

static void keys_travel_apart_from_the_order(void **state)
{
	AUTO(site_free) struct site site = { 0 };
	AUTO(order_free) struct order order = ORDER_INIT;
	AUTO(msg_free) struct msg keys = { 0 };

	assert_ok(prepare(&site, *state,
			  "{env: [MINE, PLAIN=1], secret: model, secrets: {\n"
			  " model: {from-env: MODEL_KEY, upstream: 'https://model.test'},\n"
			  " unused: {from-env: MINE, upstream: 'https://unused.test'}}}"));
	assert_ok(order_read(&site.places, &site.text, &order, &test_err));
	assert_false(holds(&site.text, "canary") || holds(&site.text, "unused"));
	assert_true(holds(&order.launch.caller.start.body, "PLAIN=1"));
	assert_false(holds(&order.launch.caller.start.body, VALUE));

	assert_fails(order_read_keys(&keys, &order.launch, &test_err),
		     "no key came for the secret 'model'");
	order_write_keys(&site.launch, &keys);
	assert_ok(order_read_keys(&keys, &order.launch, &test_err));
	assert_int_equal(order.launch.secrets.len, 1);
	assert_string_equal(order.launch.secrets.items[0].key.data, KEY);
	assert_string_equal(msg_get(&order.launch.caller.values, "env"), "MINE=" VALUE);
}

static void a_damaged_order_is_refused(void **state)
{
	AUTO(site_free) struct site site = { 0 };

	assert_ok(prepare(&site, *state, "{}"));
	for (const char *const *key = ARGV("name", "setup", "start", "chain.base", "user_data");
	     *key; key++) {
		AUTO(order_free) struct order order = ORDER_INIT;
		AUTO_FREE char *quoted = xasprintf("\"%s\"", *key);
		char *at = strstr(site.text.data, quoted);

		at[1] = '_';
		assert_fails(order_read(&site.places, &site.text, &order, &test_err), "damaged");
		at[1] = **key;
	}
}

static void what_means_this_machine_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "host-port: 5432", "no host port" },
		{ "allow: '127.0.0.1:8080'", "cannot be allowed 127.0.0.1:8080" },
		{ "allow: '[::1]:80'", "cannot be allowed" },
		{ "allow: 169.254.1.1", "cannot be allowed" },
		{ "setup: {run: [x], allow: [127.0.0.2]}", "setup: a task on box" },
		{ "image: ./recipe.yaml", "the recipe recipe: a task on box" },
		{ "{secret: m, secrets: {m: {from-env: MODEL_KEY, upstream: "
		  "'https://localhost:1'}}}",
		  "out of reach of box" },
	};
	AUTO(site_free) struct site control = { 0 };

	test_write("config/recipe.yaml", "{run: [x], allow: [127.0.0.1]}");
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(site_free) struct site site = { 0 };

		assert_fails(prepare(&site, *state, cases[i][0]), cases[i][1]);
	}
	/* Its memory is the other machine's to refuse. */
	assert_ok(prepare(&control, *state,
			  "{allow: [10.0.0.1, '@npm', model.test], memory: 1000G}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_recipe_arrives_whole_but_for_its_hidden_files),
		scratch_test(keys_travel_apart_from_the_order),
		scratch_test(a_damaged_order_is_refused),
		scratch_test(what_means_this_machine_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
