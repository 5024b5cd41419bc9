#include "common/toml/toml.h"
#include "tests/unit/vmrun/review/triggers/rig.h"

#define JSON(...) "a/Package.JSON=" #__VA_ARGS__
#define PACKAGE(reason) "a/Package.JSON: install or build (" reason ")\n"
#define BUILDS(path, reason) path ": install or build (" reason ")\n"
#define HIDES(path, reason) path ": hides or destroys (" reason ")\n"
#define CHARACTER(path, what) HIDES(path, "invisible or control character " what)
#define OVERWRITES(path, overwritten)                                                              \
	path ": merging it (you have " overwritten                                                 \
	     " as an ignored or untracked file, and a merge "                                      \
	     "would overwrite it)\n"
#define OVERRIDE "\xe2\x80\xae" /* NOLINT(misc-misleading-bidirectional) */

static void manifests(void **state)
{
	static const struct example examples[] = {
		/* clang-format off */
		{ { JSON({"scripts": {"prepare": "a", "test": "b"}}) },
		  { JSON({"scripts": {"prepare": "a", "test": "b"}, "version": "2"}) },
		  "" },
		{ { JSON({}) }, { JSON({"scripts": {"postinstall": "a"}}) },
		  PACKAGE("\"scripts.postinstall\" changed") },
		{ { JSON({"scripts": {"prepare": "run-s b:*", "b:1": "npm run c", "c": "d"}}) },
		  { JSON({"scripts": {"prepare": "run-s b:*", "b:1": "npm run c", "c": "e"}}) },
		  PACKAGE("\"scripts.c\" changed") },
		{ { JSON({}) }, { JSON({"packageManager": "a"}) },
		  PACKAGE("\"packageManager\" changed") },
		{ { JSON({}) }, { JSON({"lint-staged": {"*": "a"}}) },
		  PACKAGE("\"lint-staged\" changed") },
		{ { JSON({}) }, { JSON({"devDependencies": {"b": "someone/b"}}) },
		  PACKAGE("new dependency: b from someone/b") },
		{ { JSON({"dependencies": {"a": "npm:@b/c@1"}}) },
		  { JSON({"dependencies": {"a": "npm:@b/c@^2", "d": "workspace:*"}}) }, "" },
		{ { JSON({"dependencies": {"a": "npm:@b/c@1"}}) },
		  { JSON({"dependencies": {"a": "npm:@b/e@1", "f": "1"}}) },
		  PACKAGE("new dependencies: a from npm:@b/e and 1 more") },
		{ { JSON({}) }, { JSON({"overrides": {"b": {"version": "file:c"}}}) },
		  PACKAGE("new dependency: b from {\"version\": \"file:c\"}") },
		{ { JSON({}) }, { JSON({"a": 1, "a": 2}) },
		  PACKAGE("cannot be read as JSON with no key twice") },
		/* clang-format on */
		{ { "pyproject.toml=[build-system]\nrequires=['a']\n[project]\nversion='1'" },
		  { "pyproject.toml=[build-system] # b\nrequires = ['a']\n[project]\nversion='2'" },
		  "" },
		{ { "pyproject.toml=[build-system]\na='''\n[b]\n'''\nrequires=[\n'a']" },
		  { "pyproject.toml=[build-system]\na='''\n[b]\n'''\nrequires=[\n'b']" },
		  BUILDS("pyproject.toml", "new dependency: b") },
		{ { "a" },
		  { "pyproject.toml=\"\\u0062uild-system\".build-backend = 'a'" },
		  BUILDS("pyproject.toml", "\"build-system.build-backend\" changed") },
		{ { "a" },
		  { "pyproject.toml=[a" },
		  BUILDS("pyproject.toml", "cannot be read as TOML") },
		{ { "requirements.txt=a==1" },
		  { "requirements.txt=a==2 # b\fc" },
		  BUILDS("requirements.txt", "new dependency: c") },
		{ { "requirements.txt=a" },
		  { "requirements.txt=# coding: utf-7\na" },
		  BUILDS("requirements.txt", "new dependency: # coding: utf-7") },
		{ { "pom.xml=<p><version>1.a</version></p>" },
		  { "pom.xml=<p><version>1.b</version></p>" },
		  BUILDS("pom.xml", "\"version\" changed") },
		{ { "pom.xml=<p><a><name b='1'/><name/></a></p>" },
		  { "pom.xml=<p><a><name b='2'/><name/></a></p>" },
		  BUILDS("pom.xml", "\"a\" changed") },
		{ { "a" },
		  { "pom.xml=<!DOCTYPE p [<!ENTITY a 'b'>]><p>&a;</p>" },
		  BUILDS("pom.xml", "cannot be read as XML") },
		{ { "a" },
		  { "yarn.lock=a@git@b.example:c/d" },
		  BUILDS("yarn.lock", "now downloads from b.example:c") },
		{ { "yarn.lock=https://a.example/1" }, { "yarn.lock=https://a.example/2" }, "" },
		{ { "yarn.lock=https://a.example/1" },
		  { "yarn.lock=https://a.example@b.example/1" },
		  "yarn.lock: install or build (now downloads from b.example)\n" },
	};

	(void)state;
	check_examples(examples);
}

static void check_nested_tables(int depth)
{
	AUTO(buf_free) struct buf file = { 0 };

	buf_puts(&file, "pyproject.toml=a");
	for (int i = 0; i < depth; i++)
		buf_puts(&file, ".a");
	buf_puts(&file, " = 1");
	rig_commit(ARGV("a"), ARGV(file.data));
	assert_string_equal(rig_scan("base", "draft", false),
			    BUILDS("pyproject.toml", "cannot be read as TOML"));
}

static void toml_that_is_too_deep(void **state)
{
	(void)state;
	check_nested_tables(TOML_DOTS_MAX);
	check_nested_tables(100 * TOML_DOTS_MAX);
}

static void kinds_of_file(void **state)
{
	static const struct example examples[] = {
		{ { "a", "*b" },
		  { "*a", "*b=edited", "*c" },
		  HIDES("a", "new executable") HIDES("c", "new executable") },
		{ { "a" }, { "b=\1\2" }, HIDES("b", "new binary") },
		{ { "%a=1" },
		  { "%a=22", "%b=333" },
		  "a: any git command (submodule moved, and vmrun lacks the content to show how)\n"
		  "b: any git command (new submodule)\n" },
		{ { "a/b/HEAD", "a/b/objects/c", "a/b/refs/d" },
		  { "a/b/config" },
		  "a/b/config: any git command (a/b/ is an embedded bare repository)\n" },
		{ { "a/head" },
		  { "a/commondir" },
		  "a/commondir: any git command (a/ is an embedded bare repository)\n" },
		{ { "a/objects/c", "a/refs/d" }, { "a/config" }, "" },
		{ { "src/a", "\u00e9" },
		  { "SRC/b", "src/c", "\u00c9" },
		  HIDES("SRC/b", "SRC differs only in case from another name")
			  HIDES("\u00c9", "\u00c9 differs only in case from another name") },
	};

	(void)state;
	check_examples(examples);
}

static void symlinks(void **state)
{
	static const struct example examples[] = {
		{ { "a", "@old=/etc" }, { "@b/c=../a" }, "" },
		{ { "a" },
		  { "@b=/etc" },
		  HIDES("b", "the symlink b -> /etc leaves the tree, or loops") },
		{ { "a" }, { "@b=b" }, HIDES("b", "the symlink b -> b leaves the tree, or loops") },
		{ { "@a/up=.." },
		  { "@b=a/up/.." },
		  HIDES("b", "the symlink b -> a/up/.. leaves the tree, or loops") },
		{ { "@b=a/up/.." },
		  { "@a/up=.." },
		  HIDES("a/up", "the symlink b -> a/up/.. leaves the tree, or loops") },
		{ { "a" },
		  { "@b/c=../.GIT/hooks" },
		  HIDES("b/c", "the symlink b/c -> ../.GIT/hooks enters .git") },
	};

	(void)state;
	check_examples(examples);
}

static void characters(void **state)
{
	static const struct example examples[] = {
		{ { "a=1\n" }, { "a=1\n" OVERRIDE "\n" }, CHARACTER("a", "U+202E in line 2") },
		{ { "a=" OVERRIDE "\n" }, { "a=" OVERRIDE "\nmore\n" }, "" },
		{ { "z" },
		  { "a=b\u200dc", "b=\033[2K", "c=a\rb", "d=\n\ufeff", "e=\u00e9\ufe0f\ufe0f" },
		  CHARACTER("a", "U+200D in line 1") CHARACTER("b", "U+001B in line 1")
			  CHARACTER("c", "U+000D in line 1") CHARACTER("d", "U+FEFF in line 2")
				  CHARACTER("e", "U+FE0F in line 1") },
		{ { "z" }, { "a\u200b=b" }, CHARACTER("a\u200b", "U+200B in its name") },
		{ { "z" },
		  { "a=\ufeffa\tb\r\n\f\n", "caf\u00e9=\u65e5\u672c \xe9 \u06cc\u200c\u062e",
		    "b=\u2764\ufe0f\u200d\U0001f525 1\ufe0f\u20e3",
		    "c=\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f" },
		  "" },
	};

	(void)state;
	check_examples(examples);
}

static void overwrites(void **state)
{
	static const struct example examples[] = {
		{ { "z" }, { ".env" }, OVERWRITES(".env", ".env") },
		{ { "z" }, { "out" }, OVERWRITES("out", "out/deep/file") },
		{ { "z" }, { "link/absent" }, OVERWRITES("link/absent", "link") },
		{ { "z" }, { "out/other", "tracked" }, "" },
	};

	(void)state;
	test_git_commit("checkout", "tracked/file", "");
	test_write("checkout/.git/info/exclude", ".env\n");
	test_write("checkout/.env", "secret");
	test_write("checkout/out/deep/file", "");
	assert_int_equal(symlink("out", "checkout/link"), 0);
	check_examples(examples);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(manifests),  rig_test(kinds_of_file), rig_test(symlinks),
		rig_test(characters), rig_test(overwrites),    rig_test(toml_that_is_too_deep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
