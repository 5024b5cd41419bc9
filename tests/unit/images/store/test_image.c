#include "tests/unit/support/test.h"

#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/store/image.h"
#include "images/store/layout.h"

#define DATA "it's, \"däta\""
#define BUILDING DATA "/" LAYOUT_IMAGES "/" LAYOUT_BUILDING

static void stage(void)
{
	test_write(BUILDING "/" LAYOUT_KERNEL, "kernel");
	test_write(BUILDING "/" LAYOUT_INITRAMFS, "initramfs");
	test_write(BUILDING "/" LAYOUT_ROOT, "a root disk");
}

static void publish(struct image *image)
{
	struct base_recipe recipe;

	stage();
	assert_ok(base_recipe_load(&recipe, &test_err));
	assert_ok(layout_publish_base(DATA, BUILDING, &recipe, &test_err));
	assert_int_equal(image_find(DATA, IMAGE_DEFAULT, image, &test_err), 1);
}

static char *path_in(const struct image *image, const char *name)
{
	return xasprintf(DATA "/" LAYOUT_IMAGES "/%s/%s", image->id, name);
}

static void overwrite(const struct image *image, const char *name, const char *text)
{
	AUTO_FREE char *path = path_in(image, name);

	assert_ok(file_replace(path, text, strlen(text), &test_err));
}

static void a_published_image_is_found_and_read_only(void **state)
{
	AUTO(image_free) struct image found = { 0 };
	AUTO(image_free) struct image opened = { 0 };
	AUTO(image_free) struct image ensured = { 0 };
	struct stat st;

	(void)state;
	publish(&found);
	assert_false(file_exists(BUILDING));
	assert_int_equal(found.root_bytes, strlen("a root disk"));
	assert_int_equal(stat(found.root, &st), 0);
	assert_int_equal(st.st_mode & ALLPERMS, 0444);
	assert_ok(image_open(DATA, found.id, &opened, &test_err));
	assert_string_equal(opened.kernel, found.kernel);
	assert_ok(image_ensure_default(DATA, &ensured, &test_err));
	assert_string_equal(ensured.id, found.id);
}

static void unfinished_and_outdated_images_are_not_found(void **state)
{
	struct image image;
	struct base_recipe recipe;

	(void)state;
	assert_int_equal(image_find(DATA, IMAGE_DEFAULT, &image, &test_err), 0);
	stage();
	assert_int_equal(image_find(DATA, IMAGE_DEFAULT, &image, &test_err), 0);
	assert_ok(base_recipe_load(&recipe, &test_err));
	assert_int_equal(strspn(recipe.hash, "0123456789abcdef"), DIGEST_HEX_LEN);
	recipe.hash[0] = recipe.hash[0] == '0' ? '1' : '0';
	assert_ok(layout_publish_base(DATA, BUILDING, &recipe, &test_err));
	assert_int_equal(image_find(DATA, IMAGE_DEFAULT, &image, &test_err), 0);
}

static void a_rebuilt_image_has_a_new_id(void **state)
{
	AUTO(image_free) struct image first = { 0 };
	AUTO(image_free) struct image second = { 0 };
	struct image gone;

	(void)state;
	publish(&first);
	assert_ok(dir_remove(DATA, &test_err));
	publish(&second);
	assert_string_not_equal(first.id, second.id);
	assert_fails(image_open(DATA, first.id, &gone, &test_err), "cannot find the image");
}

static void damage_is_named(void **state)
{
	AUTO(image_free) struct image image = { 0 };
	struct image none;

	(void)state;
	publish(&image);
	overwrite(&image, LAYOUT_ROOT, "short");
	assert_fails(image_open(DATA, image.id, &none, &test_err), "have changed");
	assert_int_equal(unlink(image.kernel), 0);
	assert_fails(image_open(DATA, image.id, &none, &test_err), "cannot find its kernel");
	overwrite(&image, LAYOUT_MANIFEST, "{\"format\": 3}");
	assert_fails(image_open(DATA, image.id, &none, &test_err), "written by a newer vmrun");
	overwrite(&image, LAYOUT_MANIFEST, "{\"vers");
	assert_fails(image_find(DATA, IMAGE_DEFAULT, &none, &test_err), "is damaged");
	assert_contains(test_err.text, "Remove " DATA);
}

static void bad_names_are_refused(void **state)
{
	struct image none;

	(void)state;
	assert_int_equal(image_find(DATA, "arch", &none, &test_err), 0);
	assert_fails(image_open(DATA, "a/../b", &none, &test_err), "not an image's id");
	assert_fails(image_open(DATA, LAYOUT_BUILDING, &none, &test_err), "not an image's id");
}

static void the_builders_reason_reaches_the_caller(void **state)
{
	struct image none;

	(void)state;
	assert_ok(dir_make(DATA "/" LAYOUT_IMAGES "/" LAYOUT_LOCK, 0700, &test_err));
	assert_fails(image_ensure_default(DATA, &none, &test_err),
		     "cannot build the default image: cannot open " DATA);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_published_image_is_found_and_read_only),
		scratch_test(unfinished_and_outdated_images_are_not_found),
		scratch_test(a_rebuilt_image_has_a_new_id),
		scratch_test(damage_is_named),
		scratch_test(bad_names_are_refused),
		scratch_test(the_builders_reason_reaches_the_caller),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
