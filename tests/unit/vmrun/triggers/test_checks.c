#include "tests/unit/vmrun/triggers/rig.h"

#define JSON(...) "a/Package.JSON=" #__VA_ARGS__
#define PACKAGE(reason) "a/Package.JSON: install or build (" reason ")\n"
#define BACKEND "pyproject.toml: install or build (the build backend or what it needs changed)\n"
#define HIDES(path, reason) path ": hides or destroys (" reason ")\n"
#define CHARACTER(path, what) HIDES(path, "invisible or control character " what)
#define OVERWRITES(path, victim)                                                                   \
	path ": merging it (you have " victim " as an ignored or untracked file, and a merge "     \
	     "would overwrite it)\n"
#define OVERRIDE "\xe2\x80\xae" /* NOLINT(misc-misleading-bidirectional) */

static void manifests(void **state)
{
	static const struct example examples[] = {
		/* clang-format off */
		{ { JSON({"scripts": {"prepare": "a", "test": "b"}}) },
		  { JSON({"scripts": {"prepare": "a", "test": "c"}, "dependencies": {"d": "^1"}}) },
		  "" },
		{ { JSON({}) }, { JSON({"scripts": {"postinstall": "a"}}) },
		  PACKAGE("the script \"postinstall\" changed") },
		{ { JSON({"scripts": {"prepare": "run-s b:*", "b:1": "npm run c", "c": "d"}}) },
		  { JSON({"scripts": {"prepare": "run-s b:*", "b:1": "npm run c", "c": "e"}}) },
		  PACKAGE("the script \"c\" changed") },
		{ { JSON({}) }, { JSON({"packageManager": "a"}) },
		  PACKAGE("\"packageManager\" changed") },
		{ { JSON({}) }, { JSON({"lint-staged": {"*": "a"}}) },
		  PACKAGE("\"lint-staged\" changed") },
		{ { JSON({}) }, { JSON({"devDependencies": {"b": "someone/b"}}) },
		  PACKAGE("\"b\" comes from git, a URL or a file") },
		{ { JSON({}) }, { JSON({"overrides": {"b": {"c": "file:c"}}}) },
		  PACKAGE("\"b\" comes from git, a URL or a file") },
		{ { JSON({}) }, { JSON({"a": 1, "a": 2}) },
		  PACKAGE("is not valid JSON, or has a key twice") },
		/* clang-format on */
		{ { "pyproject.toml=[build-system]\nrequires=['a']\n[project]\nversion='1'" },
		  { "pyproject.toml=[build-system] # b\nrequires = ['a']\n[project]\nversion='2'" },
		  "" },
		{ { "pyproject.toml=[build-system]\na='''\n[b]\n'''\nrequires=[\n'a']" },
		  { "pyproject.toml=[build-system]\na='''\n[b]\n'''\nrequires=[\n'b']" },
		  BACKEND },
		{ { "a" }, { "pyproject.toml=build-system.build-backend = 'a'" }, BACKEND },
		{ { "yarn.lock=https://a.example/1" }, { "yarn.lock=https://a.example/2" }, "" },
		{ { "yarn.lock=https://a.example/1" },
		  { "yarn.lock=https://a.example@b.example/1" },
		  "yarn.lock: install or build (now downloads from b.example)\n" },
	};

	(void)state;
	check_examples(examples);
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
		  "a: any git command (submodule moved to another commit)\n"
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
		rig_test(characters), rig_test(overwrites),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
