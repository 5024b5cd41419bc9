#include <sys/time.h>
#include <time.h>

#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/store/layout.h"
#include "images/store/names.h"
#include "images/store/stage.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/store/known_stores.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/gc/catalog.h"
#include "vmrun/task/gc/images.h"

#define DATA "data"
#define BUILDING DATA "/" LAYOUT_IMAGES "/" LAYOUT_BUILDING "/"
#define DAY_S 86400

static const struct places places = { .state = (char[]){ "state" }, .data = (char[]){ DATA } };
static size_t reported;

static void count(void *context, const char *kind, const char *name, uint64_t bytes)
{
	(void)context, (void)name, (void)bytes;
	reported += str_eq(kind, "image");
}

static const struct gc gc = { .places = &places, .report = count };

static void open_layer(const char *label, struct image *out)
{
	AUTO_FREE char *prefix = xasprintf("%s-", label);

	assert_int_equal(image_find_prefix(DATA, prefix, out, &test_err), 1);
}

static void add_layer(const char *label, const char *parent_label, const char *name)
{
	AUTO(manifest_free) struct manifest manifest = { .kind = IMAGE_VARIABLES };
	AUTO_FREE char *prefix = xasprintf("%s-", label);
	AUTO(image_free) struct image parent = { 0 };
	AUTO(image_free) struct image image = { 0 };
	AUTO(stage_close) struct stage stage = { 0 };

	open_layer(parent_label, &parent);
	manifest.name = xstrdup(label);
	manifest.parent = xstrdup(parent.id);
	assert_ok(stage_open(DATA, label, &stage, &test_err));
	assert_ok(stage_publish(&stage, NULL, prefix, &manifest, &image, &test_err));
	if (name)
		assert_ok(names_set(DATA, name, image.id, &test_err));
}

/* default <- shared <- own <- a (named a); and shared <- b (named b) */
static void fill_store(void)
{
	struct base_recipe recipe;

	test_write(BUILDING LAYOUT_KERNEL, "kernel");
	test_write(BUILDING LAYOUT_INITRAMFS, "initramfs");
	test_write(BUILDING LAYOUT_ROOT, "root");
	assert_ok(base_recipe_load(&recipe, &test_err));
	assert_ok(layout_publish_base(DATA, BUILDING, &recipe, &test_err));
	add_layer("shared", "default", NULL);
	add_layer("own", "shared", NULL);
	add_layer("a", "own", "a");
	add_layer("b", "shared", "b");
	reported = 0;
}

static void assert_store(const char *expected)
{
	AUTO(strv_free) struct strv ids = { 0 };
	AUTO(buf_free) struct buf labels = { 0 };

	assert_ok(layout_list(DATA, &ids, &test_err));
	for (size_t i = 0; i < ids.len; i++)
		buf_printf(&labels, "%s%.*s", i ? " " : "", (int)strcspn(ids.items[i], "-"),
			   ids.items[i]);
	assert_string_equal(buf_str(&labels), expected);
}

static void a_removal_takes_the_layers_that_only_it_used(void **state)
{
	(void)state;
	fill_store();
	assert_fails(images_remove(&gc, "default", &test_err), "used by image a, image b");
	assert_ok(images_remove(&gc, "a", &test_err));
	assert_store("b default shared");
	assert_fails(images_remove(&gc, "a", &test_err), "no image named 'a'");
	assert_ok(images_remove(&gc, "b", &test_err));
	assert_store("default");
	assert_ok(images_remove(&gc, "default", &test_err));
	assert_store("");
}

static void a_projects_layer_goes_without_the_image_below(void **state)
{
	AUTO(manifest_free) struct manifest manifest = { .kind = IMAGE_VARIABLES };
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO(image_free) struct image agent = { 0 };
	AUTO_FREE char *id = NULL;

	(void)state;
	fill_store();
	add_layer("agent", "default", NULL);
	open_layer("agent", &agent);
	manifest.name = xstrdup("project p");
	manifest.parent = xstrdup(agent.id);
	manifest.project = xstrdup("state/projects/p");
	manifest.commit = xstrdup("1234");
	image_free(&agent);
	test_write(BUILDING "file", "");
	id = layout_publish(DATA, BUILDING, "project-", &manifest, &test_err);

	assert_ok(catalog_read(&places, &catalog, &test_err));
	assert_true(catalog_is_listed(catalog_find(&catalog, manifest.parent)));
	assert_ok(images_remove(&gc, id, &test_err));
	assert_store("a agent b default own shared");
}

static void an_image_with_another_name_stays(void **state)
{
	AUTO_FREE char *id = NULL;

	(void)state;
	fill_store();
	id = names_get(DATA, "a");
	assert_ok(names_set(DATA, "twin", id, &test_err));
	assert_fails(images_remove(&gc, id, &test_err), "image twin");
	assert_ok(images_remove(&gc, "a", &test_err));
	assert_null(names_get(DATA, "a"));
	assert_store("a b default own shared");
}

static void a_launch_protects_its_image_at_every_moment(void **state)
{
	AUTO(task_free) struct task task = { .name = xstrdup("t"), .repo = xstrdup("/") };
	struct image image;
	AUTO_FD int lock = -1;

	(void)state;
	fill_store();
	add_layer("cached", "b", NULL);
	open_layer("cached", &image);
	assert_fails(images_remove(&gc, image.id, &test_err), "a launch");
	assert_ok(images_prune(&gc, 0, &test_err));

	task.vm.image = xstrdup(image.id);
	project_at(places.state, "p", &task.project);
	lock = task_create(places.state, &task, &test_err);
	assert_ok(lock);
	image_free(&image);
	assert_fails(images_remove(&gc, task.vm.image, &test_err), "used by task t");
	assert_fails(images_remove(&gc, "b", &test_err), "used by task t");
	assert_ok(images_prune(&gc, 0, &test_err));
	assert_store("a b cached default own shared");
}

static void a_disk_of_another_store_protects_its_image(void **state)
{
	AUTO_FREE char *other_state = xasprintf("%s/other", (char *)*state);
	const struct places other = { .state = other_state, .data = places.data };
	AUTO(task_free) struct task task = { .name = xstrdup("t"), .repo = xstrdup("/") };
	struct image image;

	fill_store();
	add_layer("cached", "b", NULL);
	open_layer("cached", &image);
	task.vm.image = xstrdup(image.id);
	image_free(&image);
	project_at(other.state, "p", &task.project);
	assert_ok(known_stores_add(&other, &test_err));
	assert_ok(close(task_create(other.state, &task, &test_err)));

	assert_ok(images_prune(&gc, 0, &test_err));
	assert_fails(images_remove(&gc, task.vm.image, &test_err), "used by task t (in /");
	test_write("other/tasks/t/" TASK_RECORD, "{");
	assert_fails(images_prune(&gc, 0, &test_err), "cannot tell which images are in use");
	assert_store("a b cached default own shared");

	assert_ok(dir_remove("other", &test_err));
	assert_ok(images_prune(&gc, 0, &test_err));
	assert_store("a b default own shared");
}

static void age(const char *label, int days)
{
	const struct timeval then = { .tv_sec = time(NULL) - days * DAY_S };
	AUTO(image_free) struct image image = { 0 };

	open_layer(label, &image);
	assert_int_equal(futimes(image.hold, (struct timeval[]){ then, then }), 0);
}

static void pruning_takes_what_is_unnamed_and_idle(void **state)
{
	struct gc dry = gc;

	(void)state;
	fill_store();
	add_layer("fresh", "b", NULL);
	assert_ok(names_remove(DATA, "a", &test_err));
	age("a", 3);
	age("own", 3);
	age("b", 3);
	dry.dry_run = true;
	assert_ok(images_prune(&dry, 2 * DAY_S, &test_err));
	assert_int_equal(reported, 2);
	assert_store("a b default fresh own shared");
	assert_ok(images_prune(&gc, 2 * DAY_S, &test_err));
	assert_store("b default fresh shared");
	assert_ok(images_prune(&gc, 0, &test_err));
	assert_store("b default shared");
}

static void an_unreadable_record_may_stand_on_anything(void **state)
{
	(void)state;
	fill_store();
	test_write(DATA "/images/newer-1/" LAYOUT_MANIFEST, "{\"format\": 99}");
	assert_fails(images_remove(&gc, "a", &test_err), "vmrun image rm newer-1");
	assert_ok(images_remove(&gc, "newer-1", &test_err));
	test_write("state/tasks/t/" TASK_RECORD, "{");
	assert_fails(images_remove(&gc, "a", &test_err), "cannot tell which images are in use");
	assert_store("a b default own shared");
}

static void no_image_goes_while_a_slurm_job_has_yet_to_choose_one(void **state)
{
	const struct places job = { .state = xasprintf("%s/job", (char *)*state),
				    .data = places.data };

	fill_store();
	test_write("job/" PLACES_ORDER_FILE, "{}");
	assert_ok(known_stores_add(&job, &test_err));
	assert_fails(images_remove(&gc, "a", &test_err), "a Slurm job");
	assert_ok(unlink("job/" PLACES_ORDER_FILE));
	assert_ok(images_remove(&gc, "a", &test_err));
	free(job.state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_removal_takes_the_layers_that_only_it_used),
		scratch_test(a_projects_layer_goes_without_the_image_below),
		scratch_test(an_image_with_another_name_stays),
		scratch_test(a_launch_protects_its_image_at_every_moment),
		scratch_test(a_disk_of_another_store_protects_its_image),
		scratch_test(pruning_takes_what_is_unnamed_and_idle),
		scratch_test(an_unreadable_record_may_stand_on_anything),
		scratch_test(no_image_goes_while_a_slurm_job_has_yet_to_choose_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
