#include <string.h>

#include "common/yaml/doc.h"
#include "tests/unit/support/test.h"

static struct doc doc;

/* Each call frees the document of the one before. */
static const struct node *root(const char *text)
{
	doc_free(&doc);
	assert_ok(doc_parse("f", text, strlen(text), &doc, &test_err));
	return doc.root;
}

/* The value of the key k. */
static const struct node *value(const char *text)
{
	return node_get(root(text), "k");
}

static void maps_have_only_known_keys(void **state)
{
	const char *const *keys = ARGV("memory", "cpus");

	(void)state;
	assert_ok(node_check_map(root("cpus: 1"), keys, &test_err));
	assert_ok(node_check_map(root(""), keys, &test_err));
	assert_fails(node_check_map(root("cpus: 1\nmemroy:\n  - 1"), keys, &test_err),
		     "f:2: memroy: unknown key\nDid you mean 'memory'?");
	assert_fails(node_check_map(root("zebra: 1"), keys, &test_err), "one of: memory, cpus.");
	assert_fails(node_check_map(root("\"a\\nb\": 1"), keys, &test_err), "f:1: a\\x0ab: ");
	assert_fails(node_check_map(root("cpus:1"), keys, &test_err), "Put a space after 'cpus:'");
	assert_fails(node_check_map(root("- 1"), keys, &test_err), "expected a map, found a list");
}

static void absent_values_keep_defaults(void **state)
{
	const struct node *absent[] = { node_get(NULL, "k"), value("k:") };
	const char *text = "default";
	struct strv texts = { 0 };
	uint64_t number = 7;
	size_t choice = 1;
	bool flag = true;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(absent); i++) {
		assert_ok(node_check_list(absent[i], &test_err));
		assert_ok(node_text(absent[i], &text, &test_err));
		assert_ok(node_texts(absent[i], &texts, &test_err));
		assert_ok(node_u64(absent[i], 0, 1, &number, &test_err));
		assert_ok(node_choice(absent[i], ARGV("a"), &choice, &test_err));
		assert_ok(node_bool(absent[i], &flag, &test_err));
	}
	assert_string_equal(text, "default");
	assert_true(texts.len == 0 && number == 7 && choice == 1 && flag);
	assert_null(value("[k]"));
}

static void booleans_come_in_any_case(void **state)
{
	const struct node *list = root("[FALSE, True, nO, 'yes', Off, ON]");
	bool flag = true;

	(void)state;
	for (size_t i = 0; i < list->len; i++) {
		assert_ok(node_bool(&list->items[i], &flag, &test_err));
		assert_int_equal(flag, i % 2);
	}
	assert_fails(node_bool(value("k: maybe"), &flag, &test_err),
		     "f:1: k: expected true or false, found 'maybe'");
}

static void numbers_are_whole_and_in_range(void **state)
{
	static const char *const wrong[] = {
		"k: 0", "k: 10", "k: -1", "k: 1.5", "k: ''", "k: [1]", "k: 18446744073709551617",
	};
	uint64_t number = 0;

	(void)state;
	assert_ok(node_u64(value("k: 1"), 1, 9, &number, &test_err));
	assert_int_equal(number, 1);
	assert_ok(node_u64(value("k: \"9\""), 1, 9, &number, &test_err));
	assert_int_equal(number, 9);
	for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
		assert_fails(node_u64(value(wrong[i]), 1, 9, &number, &test_err), "from 1 to 9");
}

static void choices_suggest_the_near_one(void **state)
{
	size_t choice = 0;

	(void)state;
	assert_ok(node_choice(value("k: drop"), ARGV("skip", "drop"), &choice, &test_err));
	assert_int_equal(choice, 1);
	assert_fails(node_choice(value("k: dorp"), ARGV("skip", "drop"), &choice, &test_err),
		     "f:1: k: unknown value 'dorp'\nDid you mean 'drop'?");
}

static void texts_are_a_list_or_one(void **state)
{
	AUTO(strv_free) struct strv texts = { 0 };

	(void)state;
	assert_ok(node_texts(value("k: a"), &texts, &test_err));
	assert_ok(node_texts(value("k: [b, c]"), &texts, &test_err));
	assert_fails(node_texts(value("k:\n- d\n- echo a: b"), &texts, &test_err),
		     "f:3: k: expected text, found a map\nQuote");
	assert_fails(node_texts(value("a: &x [~]\nk: *x"), &texts, &test_err),
		     "f:1: k: expected text, found nothing");
	assert_int_equal(texts.len, 3);
	assert_string_equal(texts.items[2], "c");
	assert_fails(node_check_list(value("k: a"), &test_err), "expected a list, found 'a'");
}

static void binary_data_is_not_taken_for_text(void **state)
{
	const struct node *node = value("k: !!binary aGk=");
	const char *text = NULL;

	(void)state;
	assert_true(node->base64);
	assert_string_equal(node->text, "aGk=");
	assert_fails(node_text(node, &text, &test_err), "found !!binary data");
}

static int free_last_doc(void **state)
{
	(void)state;
	doc_free(&doc);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_have_only_known_keys),
		cmocka_unit_test(absent_values_keep_defaults),
		cmocka_unit_test(booleans_come_in_any_case),
		cmocka_unit_test(numbers_are_whole_and_in_range),
		cmocka_unit_test(choices_suggest_the_near_one),
		cmocka_unit_test(texts_are_a_list_or_one),
		cmocka_unit_test(binary_data_is_not_taken_for_text),
	};

	return cmocka_run_group_tests(tests, NULL, free_last_doc);
}
