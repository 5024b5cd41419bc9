#include <uchar.h>

#include "common/base/str.h"
#include "tests/unit/common/yaml/dump.h"
#include "tests/unit/support/test.h"

static void assert_bytes_read(const void *data, size_t len, const char *tree)
{
	AUTO(doc_free) struct doc doc = { 0 };
	AUTO(buf_free) struct buf dump = { 0 };

	assert_ok(doc_parse("f", data, len, &doc, &test_err));
	dump_node(doc.root, &dump);
	assert_string_equal(buf_str(&dump), tree);
}

static void assert_reads(const char *text, const char *tree)
{
	assert_bytes_read(text, strlen(text), tree);
}

static void assert_bytes_refused(const void *data, size_t len, const char *cause, const char *fix)
{
	struct doc doc;

	assert_fails(doc_parse("f", data, len, &doc, &test_err), cause);
	assert_contains(test_err.text, fix);
	assert_null(doc.root);
}

static void assert_refused(const char *text, const char *cause, const char *fix)
{
	assert_bytes_refused(text, strlen(text), cause, fix);
}

static void repeat(struct buf *out, const char *text, size_t count)
{
	while (count--)
		buf_puts(out, text);
}

static void scalars_stay_text(void **state)
{
	(void)state;
	assert_reads("a: no\nb: 1.10\nc: 0644\n4: x", "{a:'no',b:'1.10',c:'0644',4:'x'}");
	assert_reads("[~, null, 'null', '', !!str null, !!null '']", "[~,~,'null','','null',~]");
	assert_reads("!!map {a: !!seq [!!int 1], b: {}}", "{a:['1'],b:{}}");
	assert_reads("- host:80\n- [a:1]\n- a*@b", "['host:80',['a:1'],'a*@b']");
	assert_reads("a: “Go” is 4\u00a0km\nb: '“x”'", "{a:'“Go” is 4\u00a0km',b:'“x”'}");
	assert_reads("a: |\n  all:\n  \t“x”\u00a0\n", "{a:'all:\n\t“x”\u00a0\n'}");
}

static void empty_files_are_null(void **state)
{
	(void)state;
	assert_bytes_read(NULL, 0, "~");
	assert_reads("\ufeff", "~");
	assert_reads("# nothing\n\n", "~");
	assert_reads("---\n...\n---\n", "~");
}

static void files_read_the_same_however_saved(void **state)
{
	static const char *const forms[] = {
		"a: é\nb: |\n  x\n  y\n",
		"\ufeffa: é\nb: |\n  x\n  y\n",
		"a: é\r\nb: |\r\n  x\r\n  y\r\n",
		"a: é\rb: |\r  x\r  y\r",
		"a:\té \t\nb: |  \n  x\n  y\n",
		"%YAML 1.2\n---\na: é # note\nb: |\n  x\n  y\n...\n",
		"---\n# note\n---\na: é\nb: |\n  x\n  y\n---\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(forms); i++)
		assert_reads(forms[i], "{a:'é',b:'x\ny\n'}");
}

static void utf16_is_read_in_both_orders(void **state)
{
	static const char16_t text[] = u"\ufeffa: é€😀\r\n";
	char swapped[sizeof(text) - sizeof(*text)];

	(void)state;
	swab(text, swapped, sizeof(swapped));
	assert_bytes_read(text, sizeof(swapped), "{a:'é€😀'}");
	assert_bytes_read(swapped, sizeof(swapped), "{a:'é€😀'}");
	assert_bytes_refused(text, 3, "incomplete UTF-16", "Save the file as UTF-8");
	assert_bytes_refused(text, 14, "incomplete UTF-16", "Save the file as UTF-8");
	assert_bytes_refused(text + 1, 6, "f:1: not valid text", "Save the file as UTF-8");
}

static void aliases_and_merges_resolve(void **state)
{
	(void)state;
	assert_reads("a: &x [1]\nb: *x\nc: &x 2\n*x : *x", "{a:['1'],b:['1'],c:'2',2:'2'}");
	assert_reads("- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- {<<: [*x, *y], a: 3}",
		     "[{a:'1',b:'1'},{b:'2',c:'2'},{a:'3',b:'1',c:'2'}]");
	assert_reads("<<: {<<: {a: 1}, b: 2}", "{b:'2',a:'1'}");
	assert_reads("'<<': {a: 1}", "{<<:{a:'1'}}");
}

static void mistakes_name_line_cause_and_fix(void **state)
{
	static const char *const cases[][3] = {
		{ "a: 1\nb: 2\n'a': 3", "f:3: a: duplicate key, on lines 1 and 3", "Remove one" },
		{ "a: 1\n---\nb: 2", "f:3: a second document", "Remove the '---'" },
		{ "a:\n\tb: 1", "f:2: a: not valid YAML", "not tabs" },
		{ "a:\n  b: 1\n\tc: 2", "f:3: b: not valid YAML", "not tabs" },
		{ "a: |\n\tx", "f:2: a: not valid YAML", "not tabs" },
		{ "a: 1\r\nb: caf\xe9", "f:2: not valid text", "Save the file" },
		{ "a: \x1b[0m", "f:1: not valid text", "control characters" },
		{ "a: \"x\\0\"", "f:1: a: text cannot hold a NUL", "Remove the \\0" },
		{ "[a]: 1", "f:1: a key must be text", "Quote" },
		{ "~: 1", "f:1: a key must be text", "Quote" },
		{ "a: {{ name }}", "f:1: a: a key must be text", "Quote" },
		{ "a: !include x", "f:1: a: unknown tag '!include'", "quote the value" },
		{ "a: !!set {x}", "f:1: a: unknown tag '!!set'", "Remove the tag" },
		{ "a: ! grep x", "f:1: a: unknown tag '!'", "quote the value" },
		{ "a:\n - *.x.org", "f:2: a: not valid YAML", "'*'" },
		{ "a: [é, @apt]", "f:1: a: not valid YAML", "'@'" },
		{ "```yaml\na: 1\n```", "f:1: not valid YAML", "cannot start any token" },
		{ "a: *x", "f:1: a: '*x' is an alias", "Quote" },
		{ "a: &x [*x]", "f:1: a: '*x' is an alias", "Quote" },
		{ "<<: [1]", "f:1: <<: only maps can be merged", "*name" },
		{ "a:1\nb: 2", "f:2: not valid YAML", "after each colon" },
		{ "a: 1\nb:2\nc: 3", "simple key on line 2", "after each colon" },
		{ "a: 1\nb:2", "simple key on line 2", "after each colon" },
		{ "{a:1}", "f:1: a:1: no space after the colon", "after 'a:'" },
		{ "a: “x”", "f:1: a: typographic quotes", "Retype" },
		{ "a: [‘x, y’]", "f:1: a: typographic quotes", "Retype" },
		{ "a: “x: y”", "typographic quotes", "Retype" },
		{ "a: \"x”\nb: 1", "quoted scalar on line 1", "close quotes" },
		{ "a:\u00a01", "f:1: a no-break", "Retype" },
		{ "a: 1\nb:\u00a02", "simple key on line 2", "after each colon" },
		{ "a: 1\u00a0", "f:1: a: a no-break", "Retype" },
		{ "a: 1\u00a0# note", "f:1: a: a no-break", "Retype" },
		{ "a:\n\u00a0\u00a0b: 1", "f:2: a no-break", "Retype" },
		{ "a:\n  -\u00a0x", "f:2: a: a no-break", "Retype" },
		{ "a:\n  – x", "f:2: a: a typographic dash", "Retype" },
		{ "a: 'x\nb: 1", "quoted scalar on line 1", "close quotes" },
		{ "a: [x\nb: 1", "flow sequence on line 1", "brackets" },
		{ "a: \"C:\\dir\"", "f:1: a: not valid YAML", "single quotes" },
		{ "a: fix: it", "not valid YAML", "a value that has ': '" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

static void depth_is_limited(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FREE char *aliased = NULL;

	(void)state;
	repeat(&text, "[", DOC_DEPTH_MAX);
	repeat(&text, "]", DOC_DEPTH_MAX);
	assert_reads(text.data, text.data);
	aliased = xasprintf("- &a %.*s\n- [*a]", (int)text.len - 2, text.data + 1);
	assert_refused(aliased, "f:2: aliases expand too far", "levels deep");
	buf_truncate(&text, 0);
	repeat(&text, "[", 100000);
	assert_refused(text.data, "nested more than 64 levels deep", "flatter");
}

static void size_is_limited(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	for (int i = 0; i <= DOC_DIRECTIVES_MAX; i++)
		buf_printf(&text, "%%TAG !a%d! b\n", i);
	buf_puts(&text, "--- a\n");
	assert_refused(text.data, "f:18: more than 16 %TAG", "Remove them");
	buf_truncate(&text, 0);
	for (int i = 0; i < 200000; i++)
		buf_printf(&text, "%%TAG !a%d! b\n", i);
	assert_refused(text.data, "more than 16 %TAG", "Remove them");
	buf_truncate(&text, 0);
	repeat(&text, "-\n", DOC_NODES_MAX);
	assert_refused(text.data, "more than 200000 keys and values", "smaller");
	repeat(&text, "# padding ......", DOC_BYTES_MAX / 16);
	assert_refused(text.data, "f is larger than", "bytes");
}

static void alias_bombs_are_refused(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	buf_puts(&text, "- &a0 x\n");
	for (int i = 0; i < 40; i++)
		buf_printf(&text, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
	assert_refused(text.data, "aliases expand too far", "keys and values");
	buf_truncate(&text, 0);
	buf_puts(&text, "- &a ");
	repeat(&text, "x", DOC_BYTES_MAX / 100);
	repeat(&text, "\n- *a", 100);
	assert_refused(text.data, "aliases expand too far", "bytes of text");
}

static void any_input_is_read_or_refused_with_a_fix(void **state)
{
	static const char *const pieces[] = {
		"a",   "b: ", ":",    "- ", "\n", "\n  ",  "\t",     "\r", "[",
		"]",   "{",   "}",    ",",  "'",  "\"",    "\\",     "|",  "? ",
		"&x ", "*x ", "<<: ", "!",  "#",  "---\n", "\u00a0", "“",
	};
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 5000; round++) {
		AUTO(buf_free) struct buf text = { 0 };
		AUTO(doc_free) struct doc doc = { 0 };

		for (uint64_t n = test_random(&seed, 12); n > 0; n--)
			buf_puts(&text, pieces[test_random(&seed, ARRAY_LEN(pieces))]);
		if (doc_parse("f", text.data, text.len, &doc, &test_err) == 0)
			continue;
		assert_non_null(str_after(test_err.text, "f:"));
		assert_contains(test_err.text, "\n");
	}
}

static void files_are_read_by_path(void **state)
{
	AUTO(doc_free) struct doc doc = { 0 };

	(void)state;
	assert_fails(doc_read("a.yaml", &doc, &test_err), "a.yaml");
	assert_int_equal(test_err.code, ENOENT);
	test_write("a.yaml", "a: 1\n");
	assert_ok(doc_read("a.yaml", &doc, &test_err));
	assert_string_equal(node_get(doc.root, "a")->file, "a.yaml");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scalars_stay_text),
		cmocka_unit_test(empty_files_are_null),
		cmocka_unit_test(files_read_the_same_however_saved),
		cmocka_unit_test(utf16_is_read_in_both_orders),
		cmocka_unit_test(aliases_and_merges_resolve),
		cmocka_unit_test(mistakes_name_line_cause_and_fix),
		cmocka_unit_test(depth_is_limited),
		cmocka_unit_test(size_is_limited),
		cmocka_unit_test(alias_bombs_are_refused),
		cmocka_unit_test(any_input_is_read_or_refused_with_a_fix),
		scratch_test(files_are_read_by_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
