#include <string.h>

#include "common/os/file.h"
#include "images/store/layout.h"
#include "images/store/stage.h"
#include "tests/unit/support/test.h"

#define DATA "data"
#define IMAGES DATA "/" LAYOUT_IMAGES "/"

static void publish_base(struct image *image)
{
	struct base_recipe recipe;

	test_write(IMAGES LAYOUT_BUILDING "/" LAYOUT_KERNEL, "kernel");
	test_write(IMAGES LAYOUT_BUILDING "/" LAYOUT_INITRAMFS, "initramfs");
	test_write(IMAGES LAYOUT_BUILDING "/" LAYOUT_ROOT, "root");
	assert_ok(base_recipe_load(&recipe, &test_err));
	assert_ok(layout_publish_base(DATA, IMAGES LAYOUT_BUILDING, &recipe, &test_err));
	assert_int_equal(image_find(DATA, IMAGE_DEFAULT, image, &test_err), 1);
}

static char *open_with_file(struct stage *stage, const char *content)
{
	char *path;

	assert_ok(stage_open(DATA, "key", stage, &test_err));
	path = xasprintf("%s/file", stage->dir);
	test_write(path, content);
	return path;
}

static void add_layer(struct image *image, const char *content)
{
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO_FREE char *file = open_with_file(&stage, content);
	AUTO(image_free) struct image parent = *image;
	const struct manifest manifest = {
		.kind = IMAGE_LAYER,
		.name = (char[]){ "layer" },
		.parent = parent.id,
		.env = parent.env,
		.disk_bytes = 4096,
	};

	assert_ok(stage_publish(&stage, file, "layer-", &manifest, image, &test_err));
}

static void assert_holds(const char *path, const char *content)
{
	AUTO(buf_free) struct buf text = { 0 };

	assert_ok(file_read(path, 100, &text, &test_err));
	assert_string_equal(buf_str(&text), content);
}

static void layers_on_an_imported_root_boot_with_the_kernel_of_its_base(void **state)
{
	AUTO(image_free) struct image base = { 0 };
	AUTO(image_free) struct image image = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	struct stage stage;
	AUTO_FREE char *root = open_with_file(&stage, "foreign");
	const char *format;

	(void)state;
	publish_base(&base);
	strv_push(&env, "A=not \xff UTF-8");
	assert_ok(stage_publish_root(&stage, root, "mine", "mine", &env, &base, &image, &test_err));
	stage_close(&stage);
	image_free(&image);
	assert_int_equal(image_find(DATA, "mine", &image, &test_err), 1);
	assert_int_equal(image.root_bytes, strlen("foreign"));
	assert_holds(image_top(&image, &format), "foreign");
	assert_string_equal(format, "raw");

	add_layer(&image, "lower");
	add_layer(&image, "upper");
	assert_string_equal(image.kernel, base.kernel);
	assert_string_equal(image.kernel_root, base.root);
	assert_string_equal(image.env.items[0], env.items[0]);
	assert_int_equal(image.root_bytes, 4096);
	assert_int_equal(image.layers.len, 2);
	assert_holds(image.root, "foreign");
	assert_holds(image.layers.items[0], "lower");
	assert_holds(image_top(&image, &format), "upper");
	assert_string_equal(format, "qcow2");
}

static void a_record_that_stands_on_itself_is_refused(void **state)
{
	struct image image;

	(void)state;
	test_write(IMAGES "loop/" LAYOUT_MANIFEST,
		   "{\"format\": 2, \"kind\": \"variables\", \"name\": \"loop\", "
		   "\"parent\": \"loop\", \"bytes\": {}}");
	assert_fails(image_open(DATA, "loop", &image, &test_err), "more than 32 layers");
}

static void only_stages_that_nobody_holds_are_swept(void **state)
{
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO_FREE char *ours = open_with_file(&stage, "in use");

	(void)state;
	test_write(IMAGES LAYOUT_STAGE "dead/disk", "left over");
	assert_true(stage_remove_abandoned(DATA, true) > 0);
	assert_true(file_exists(IMAGES LAYOUT_STAGE "dead"));
	stage_remove_abandoned(DATA, false);
	assert_false(file_exists(IMAGES LAYOUT_STAGE "dead"));
	assert_true(file_exists(ours));
}

static void a_node_of_a_cluster_has_and_sweeps_only_its_own_stages(void **state)
{
	AUTO(stage_close) struct stage stage = { 0 };

	(void)state;
	test_write(IMAGES LAYOUT_STAGE "key@n2/disk", "in use there");
	test_write(IMAGES LAYOUT_STAGE "dead@n1/disk", "left over");
	stage_remove_abandoned(DATA, false);
	assert_true(file_exists(IMAGES LAYOUT_STAGE "dead@n1"));
	setenv("SLURMD_NODENAME", "n1", 1);
	assert_ok(stage_open(DATA, "key", &stage, &test_err));
	unsetenv("SLURMD_NODENAME");
	assert_false(file_exists(IMAGES LAYOUT_STAGE "dead@n1"));
	assert_true(file_exists(IMAGES LAYOUT_STAGE "key@n2/disk"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(layers_on_an_imported_root_boot_with_the_kernel_of_its_base),
		scratch_test(a_record_that_stands_on_itself_is_refused),
		scratch_test(only_stages_that_nobody_holds_are_swept),
		scratch_test(a_node_of_a_cluster_has_and_sweeps_only_its_own_stages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
