#include "common/text/units.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/layers/layer.h"

static void note_new_hash(struct strv *seen, const struct layer *layer, const char *parent)
{
	char hash[DIGEST_HEX_LEN + 1];

	layer_hash(layer, parent, hash);
	assert_false(strv_contains(seen, hash));
	strv_push(seen, hash);
}

static void whatever_goes_into_a_layer_changes_its_hash_and_its_label_does_not(void **state)
{
	AUTO(steps_free) struct steps steps = { xcalloc(1, sizeof(struct step)), 1 };
	AUTO(layer_free) struct layer layer = { .name = "one" };
	AUTO(strv_free) struct strv seen = { 0 };
	struct step *step = steps.items;
	char a[] = "a";
	char hash[DIGEST_HEX_LEN + 1];

	(void)state;
	note_new_hash(&seen, &layer, "p");
	note_new_hash(&seen, &layer, "q");
	services_set(&layer.services, &(struct service){ (char[]){ "db" }, a, a, 1 });
	note_new_hash(&seen, &layer, "p");
	str_replace(&layer.services.items[0].run, "b");
	note_new_hash(&seen, &layer, "p");
	str_replace(&layer.services.items[0].ready, "b");
	note_new_hash(&seen, &layer, "p");
	layer.services.items[0].timeout_ms++;
	note_new_hash(&seen, &layer, "p");
	layer.step = step;
	strv_push(&step->argv, "a\narg 1 b");
	note_new_hash(&seen, &layer, "p");
	str_replace(&step->argv.items[0], "a");
	strv_push(&step->argv, "b");
	note_new_hash(&seen, &layer, "p");
	buf_append(&step->input, "\0a", 2);
	note_new_hash(&seen, &layer, "p");
	step->input.data[1] = 'b';
	note_new_hash(&seen, &layer, "p");
	strv_push(&step->allow, "@apt");
	note_new_hash(&seen, &layer, "p");
	strv_push(&layer.env, "A=b");
	note_new_hash(&seen, &layer, "p");
	layer.disk_bytes = GIB;
	note_new_hash(&seen, &layer, "p");

	layer.name = "another";
	layer.step_count = 7;
	layer_hash(&layer, "p", hash);
	assert_string_equal(hash, seen.items[seen.len - 1]);
}

static void a_recipes_variables_replace_those_of_its_base(void **state)
{
	AUTO(recipe_free) struct recipe recipe = { 0 };
	AUTO(image_free) struct image base = { 0 };
	AUTO(layer_free) struct layer layer = { 0 };
	const struct step step = { .is_common = true };
	AUTO(layer_free) struct layer common = { .step = &step };

	(void)state;
	strv_extend(&base.env, ARGV("PATHS=kept", "PATH=old"));
	strv_extend(&recipe.env, ARGV("PATH=new", "A="));
	layer_prepare(&common, &recipe, &base);
	assert_int_equal(common.env.len, base.env.len);
	assert_true(strv_contains(&common.env, "PATH=old"));
	layer_prepare(&layer, &recipe, &base);
	assert_int_equal(layer.env.len, 3);
	assert_string_equal(layer.env.items[0], "A=");
	assert_string_equal(layer.env.items[1], "PATH=new");
	assert_string_equal(layer.env.items[2], "PATHS=kept");
}

static uint64_t disk_gib(uint64_t asked_gib, uint64_t base_gib, size_t base_layers)
{
	const struct recipe recipe = { .disk_bytes = asked_gib * GIB };
	const struct image base = { .root_bytes = base_gib * GIB, .layers.len = base_layers };
	AUTO(layer_free) struct layer layer = { 0 };

	layer_prepare(&layer, &recipe, &base);
	return layer.disk_bytes / GIB;
}

static void the_disk_has_room_and_never_shrinks(void **state)
{
	(void)state;
	assert_int_equal(disk_gib(0, 1, 0), 8);
	assert_int_equal(disk_gib(0, 10, 0), 14);
	assert_int_equal(disk_gib(0, 14, 1), 14);
	assert_int_equal(disk_gib(0, 2, 1), 8);
	assert_int_equal(disk_gib(2, 1, 0), 2);
	assert_int_equal(disk_gib(2, 8, 1), 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			whatever_goes_into_a_layer_changes_its_hash_and_its_label_does_not),
		cmocka_unit_test(a_recipes_variables_replace_those_of_its_base),
		cmocka_unit_test(the_disk_has_room_and_never_shrinks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
