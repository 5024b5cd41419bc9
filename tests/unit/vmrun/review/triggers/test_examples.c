/*
 * Runs the example that each shipped rule carries. On top of the files that are "given", a draft
 * with those that are "flagged" must have each flagged under the rule's trigger, and a draft with
 * those that are "spared" must raise nothing. Each runs again as Windows would have saved it.
 */
#include <glob.h>

#include "common/base/str.h"
#include "common/yaml/doc.h"
#include "tests/unit/vmrun/review/triggers/rig.h"

/* files is a list of paths, or a map from each to its content. */
static const char *path_of(const struct node *files, size_t i)
{
	return files->kind == NODE_MAP ? files->items[i].key : files->items[i].text;
}

static void list_files(const struct node *files, bool windows, struct strv *out)
{
	for (size_t i = 0; files && i < files->len; i++) {
		struct buf file = { 0 };

		buf_printf(&file, "%s=%s", path_of(files, i), windows ? "\ufeff" : "");
		for (const char *c = files->items[i].text; *c; c++)
			buf_printf(&file, "%s%c", windows && *c == '\n' ? "\r" : "", *c);
		strv_push_owned(out, file.data);
	}
}

static const char *scan(const struct node *example, const struct node *changed, bool windows)
{
	AUTO(strv_free) struct strv base = { 0 };
	AUTO(strv_free) struct strv draft = { 0 };

	list_files(node_get(example, "given"), windows, &base);
	list_files(changed, windows, &draft);
	rig_commit(strv_array(&base), strv_array(&draft));
	return rig_scan("base", "draft", false) ?: test_err.text;
}

static size_t count_faults(const struct node *example, const char *trigger, bool windows)
{
	const struct node *flagged = node_get(example, "flagged");
	const struct node *spared = node_get(example, "spared");
	AUTO_FREE char *found = xasprintf("\n%s", scan(example, flagged, windows));
	const char *false_flags = spared ? scan(example, spared, windows) : "";
	size_t faults = *false_flags != '\0';

	assert_ok(node_check_map(example, ARGV("given", "flagged", "spared"), &test_err));
	assert_true(flagged && flagged->len > 0);
	for (size_t i = 0; i < flagged->len; i++) {
		AUTO_FREE char *line = xasprintf("\n%s: %s", path_of(flagged, i), trigger);

		faults += !strstr(found, line);
	}
	if (faults > 0)
		print_error("%s:%zu: flagged:%sspared:\n%s", example->file, example->line, found,
			    false_flags);
	return faults;
}

static size_t try_rule(const struct node *rule, const char *trigger)
{
	const struct node *node = node_get(rule, "example");
	bool is_list = node && node->kind == NODE_LIST;
	size_t faults = 0;

	/* The checks that take no paths are code, and have tests of their own. */
	if (node_get(rule, "check") && !node_get(rule, "paths"))
		return 0;
	if (!node) {
		print_error("%s:%zu: the rule has no example\n", rule->file, rule->line);
		return 1;
	}
	for (size_t i = 0; i < (is_list ? node->len : 1); i++) {
		const struct node *example = is_list ? &node->items[i] : node;

		faults += count_faults(example, trigger, false)
				  ?: count_faults(example, trigger, true);
	}
	return faults;
}

static void every_rule_does_what_its_example_says(void **state)
{
	size_t faults = 0;
	glob_t files;

	(void)state;
	assert_int_equal(glob(TEST_SOURCE_DIR "/vmrun/review/triggers/{.,ecosystems}/*.yaml",
			      GLOB_BRACE, NULL, &files),
			 0);
	assert_true(files.gl_pathc > 1);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		AUTO(doc_free) struct doc doc = { 0 };
		const struct node *triggers;

		assert_ok(doc_read(files.gl_pathv[i], &doc, &test_err));
		triggers = node_get(doc.root, "triggers");
		for (const struct node *each = triggers->items;
		     each < triggers->items + triggers->len; each++)
			for (size_t j = 0; j < each->len; j++)
				faults += try_rule(&each->items[j], each->key);
	}
	globfree(&files);
	assert_int_equal(faults, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { rig_test(every_rule_does_what_its_example_says) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
