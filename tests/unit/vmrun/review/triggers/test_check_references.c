#include "tests/unit/vmrun/review/triggers/rig.h"

#define BY_HOOK(path) path ": any git command (called by .husky/pre-commit)\n"

static void what_trigger_files_call(void **state)
{
	static const struct example examples[] = {
		{ { "a/.envrc=source ./b\n. \"$PWD/c d\"\n# e" },
		  { "a/b", "a/c d", "a/e" },
		  "a/b: entering the folder (called by a/.envrc)\n"
		  "a/c d: entering the folder (called by a/.envrc)\n" },
		{ { ".husky/pre-commit=\"$(dirname \"$0\")/../a\"\ncd b && ./c\nfor f in d/*; do "
		    ":" },
		  { "A", "b/c", "d/e.sh", "d/f.c" },
		  BY_HOOK("A") BY_HOOK("b/c") BY_HOOK("d/e.sh") },
		{ { ".husky/pre-commit=bin/a", "@bin=lib" }, { "lib/a" }, BY_HOOK("lib/a") },
		{ { ".husky/pre-commit=sh a", "a=sh b" }, { "b" }, "" },
		{ { ".husky/pre-commit=npm run a:b", "package.json={}" },
		  { "package.json={\"scripts\": {\"a:b\": \"c\"}}" },
		  "package.json: any git command (its script \"a:b\" is called by "
		  ".husky/pre-commit; \"scripts.a:b\" changed)\n" },
		{ { "a/package.json={\"scripts\": {\"install\": \"node b\", \"start\": \"node "
		    "c.js\"}}" },
		  { "a/b.js", "a/c.js" },
		  "a/b.js: install or build (called by a/package.json)\n" },
		{ { ".github/workflows/a.yml=- run: |\n   set -e\n   ./a\n   python3 -W error b.py",
		    "*a" },
		  { "*a=edited", "b.py" },
		  "a: your next push (called by .github/workflows/a.yml)\n"
		  "b.py: your next push (called by .github/workflows/a.yml)\n" },
		{ { "a/.vscode/tasks.json={\"command\": \"${workspaceFolder}/b\"}" },
		  { "a/b" },
		  "a/b: opening an editor (called by a/.vscode/tasks.json)\n" },
		{ { "Cargo.toml=a = {\n}\n[package]\nbuild = 'b c.rs'" },
		  { "b c.rs" },
		  "b c.rs: opening an editor (loaded by Cargo.toml)\n" },
		{ { "Cargo.toml=package.build = 'a/b.rs'", "@a=c" },
		  { "c/b.rs" },
		  "c/b.rs: opening an editor (loaded by Cargo.toml)\n" },
		{ { "Makefile=all: a.c\n\t$(PYTHON) gen a.c" },
		  { "a.c", "gen" },
		  "gen: install or build (called by Makefile)\n" },
	};

	(void)state;
	check_examples(examples);
}

static void trigger_paths_that_are_symlinks(void **state)
{
	static const struct example examples[] = {
		{ { "@.envrc=a", "a=. b" },
		  { "a=. b\n", "b" },
		  "a: entering the folder (is also .envrc, through a symlink)\n"
		  "b: entering the folder (called by .envrc)\n" },
		{ { "@.vscode=a" },
		  { "a/tasks.json", "a/notes" },
		  "a/tasks.json: opening an editor (is also .vscode/tasks.json, through a "
		  "symlink)\n" },
		{ { "@.husky=a", "a/pre-commit=sh b", "@a/self=." }, { "b" }, BY_HOOK("b") },
	};

	(void)state;
	check_examples(examples);
}

static void the_users_git(void **state)
{
	static const struct example by_default[] = {
		{ { "z" },
		  { "a", "b", "conf/git", "c.py", "d", "e" },
		  "a: any git command (called by .git/hooks/pre-push)\n"
		  "b: any git command (in your hooks folder)\n"
		  "c.py: any git command (called by your git setting filter.x.clean)\n"
		  "conf/git: any git command (read as part of your git settings)\n"
		  "d: any git command (called by your git setting core.fsmonitor)\n" },
	};
	static const struct example with_hooks_path[] = {
		{ { "my[1]/post-merge=sh e" },
		  { "my[1]/pre-commit", "x/my[1]/pre-commit", "a", "e" },
		  "e: any git command (called by my[1]/post-merge)\n"
		  "my[1]/pre-commit: any git command (in your hooks folder)\n" },
	};

	(void)state;
	test_write("checkout/.git/hooks/pre-push", "exec \"$(git rev-parse --show-toplevel)/a\"\n");
	assert_int_equal(symlink("../../b", "checkout/.git/hooks/post-merge"), 0);
	test_git("checkout", "config", "include.path", "../conf/git");
	test_git("checkout", "config", "filter.x.clean", "python3 c.py %f");
	test_git("checkout", "config", "core.fsmonitor", "./d");
	check_examples(by_default);
	test_git("checkout", "config", "core.hooksPath", "./my[1]/");
	check_examples(with_hooks_path);
}

static void optional_paths_and_hooks_in_settings(void **state)
{
	static const struct example examples[] = {
		{ { "z" },
		  { "a", "b", "c", "hooks/pre-commit" },
		  "a: any git command (called by .git/hooks/pre-push)\n"
		  "b: any git command (called by your git setting hook.lint.command)\n"
		  "hooks/pre-commit: any git command (in your hooks folder)\n" },
	};

	(void)state;
	test_write("checkout/.git/hooks/pre-push", "./a\n");
	test_git("checkout", "config", "hook.lint.command", "./b");
	test_git("checkout", "config", "core.hooksPath", ":(optional)hooks");
	check_examples(examples);
}

static void an_ordinary_change_raises_nothing(void **state)
{
	static const struct example examples[] = {
		{ { "Makefile=app: src/main.c lib/a.js\n\t$(CC) -o $@ src/main.c",
		    "CMakeLists.txt=add_executable(app src/main.c)", "CLAUDE.md=Run src/main.c",
		    "package.json={\"main\": \"lib/a.js\", \"scripts\": {\"prepare\": \"husky\"}}",
		    ".husky/pre-commit=npm test\nclang-format --dry-run src/*.c",
		    ".github/workflows/ci.yml=paths: [src/main.c]\nrun: gcc src/main.c",
		    ".vscode/tasks.json={\"command\": \"gcc\", \"args\": [\"src/main.c\"]}",
		    "src/main.c", "src/old.c", "lib/a.js" },
		  { "src/main.c=int main;\n", "-src/old.c", "src/new.c", "lib/a.js=1",
		    "README.md" },
		  "" },
	};

	(void)state;
	check_examples(examples);
}

static const char *make_tree(const char *entries)
{
	return test_git_input("checkout", entries, "mktree", "--missing");
}

/* Scans one new file beside 2^30 copies of a file called name, which is absent. */
static const char *scan_beside_repeats(const char *name)
{
	AUTO_FREE char *leaf = xasprintf("100644 blob %040d\t%s\n", 1, name);
	AUTO(buf_free) struct buf entries = { 0 };
	const char *tree = make_tree(leaf);

	for (int depth = 0; depth < 10; depth++) {
		buf_truncate(&entries, 0);
		for (int i = 0; i < 8; i++)
			buf_printf(&entries, "040000 tree %s\t%d\n", tree, i);
		tree = make_tree(entries.data);
	}
	buf_printf(&entries, "100644 blob %s\tnew\n",
		   test_git_input("checkout", "text", "hash-object", "-w", "--stdin"));
	return rig_scan(tree, make_tree(entries.data), false);
}

static void repeated_trees(void **state)
{
	(void)state;
	assert_string_equal(scan_beside_repeats("plain"), "");
	assert_string_equal(scan_beside_repeats(".envrc"),
			    "new: not fully checked (the search for callers stopped at 20000 "
			    "trigger files)\n");
}

static void absent_objects(void **state)
{
	AUTO(buf_free) struct buf entries = { 0 };
	const char *base;

	(void)state;
	buf_printf(&entries, "100644 blob %040d\t.envrc\n040000 tree %040d\ta\n", 1, 2);
	base = make_tree(entries.data);
	buf_printf(&entries, "100644 blob %040d\tpackage.json\n", 3);
	assert_string_equal(rig_scan(base, make_tree(entries.data), false),
			    "package.json: install or build (its content cannot be checked)\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(what_trigger_files_call),
		rig_test(trigger_paths_that_are_symlinks),
		rig_test(the_users_git),
		rig_test(an_ordinary_change_raises_nothing),
		rig_test(repeated_trees),
		rig_test(absent_objects),
		rig_test(optional_paths_and_hooks_in_settings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
