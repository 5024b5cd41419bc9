#include <ctype.h>

#include "tests/unit/vmrun/review/triggers/rig.h"

static const struct {
	const char *trigger;
	const char *paths;
} rows[] = {
	{ "entering the folder", ".envrc flake.nix flake.lock shell.nix devenv.yaml mise.toml "
				 ".mise.local.toml .mise/tasks/a .tool-versions .env .env.local" },
	{ "any git command",
	  ".husky/pre-commit .githooks/a/b lefthook.yml .pre-commit-config.yaml "
	  ".lintstagedrc.json lint-staged.config.js .gitattributes .gitmodules .lfsconfig" },
	{ "opening an editor",
	  ".vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json "
	  "a.code-workspace .idea/a.xml .zed/tasks.json .nvim.lua .exrc .dir-locals.el "
	  ".devcontainer/Dockerfile build.rs .cargo/config.toml rust-toolchain.toml "
	  "eslint.config.mjs prettier.config.js build.gradle.kts a.pth sitecustomize.py" },
	{ "starting an agent",
	  ".claude/commands/a.md .mcp.json .codex/a .gemini/a .cursor/rules/a opencode.jsonc "
	  ".aider.conf.yml .vmrun.yaml AGENTS.md CLAUDE.md GEMINI.md" },
	{ "install or build", "package.json .npmrc .yarnrc.yml .pnpmfile.cjs setup.py "
			      "Makefile GNUmakefile justfile CMakeLists.txt gradlew mvnw" },
	{ "running tests", "conftest.py jest.config.js .rspec phpunit.xml.dist" },
	{ "your next push", ".github/workflows/ci.yml .github/actions/a/index.js .gitlab-ci.yml "
			    "Jenkinsfile .circleci/config.yml" },
	{ "hides or destroys", ".gitignore" },
};

static void every_path_at_any_depth_and_in_any_case(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
		AUTO(strv_free) struct strv paths = { 0 };
		const char *found;

		strv_split(&paths, rows[i].paths, strlen(rows[i].paths), ' ');
		for (size_t j = 0, len = paths.len; j < len; j++) {
			char *odd = xasprintf("deep/er/%s", paths.items[j]);

			for (char *c = odd; *c; c++)
				*c = (char)toupper(*c);
			strv_push_owned(&paths, odd);
		}
		rig_commit(ARGV("README"), strv_array(&paths));
		found = rig_scan("base", "draft", false);
		assert_ok(found ? 0 : -1);
		for (size_t j = 0; j < paths.len; j++) {
			AUTO_FREE char *line = xasprintf("%s: %s", paths.items[j], rows[i].trigger);

			assert_contains(found, line);
		}
	}
}

static void kinds_of_change(void **state)
{
	static const struct example examples[] = {
		{ { ".envrc=a" }, { ".envrc=b" }, ".envrc: entering the folder\n" },
		{ { "*.husky/a" }, { ".husky/a" }, ".husky/a: any git command\n" },
		{ { "a=text" }, { "-a", ".envrc=text" }, ".envrc: entering the folder\n" },
		{ { ".envrc=text" },
		  { "-.envrc", "a=text" },
		  ".envrc: entering the folder (moved to a)\n" },
		{ { "requirements.txt=a\nb\nc\nd\n" },
		  { "-requirements.txt", "a=a\nb\nc\nd\n-i https://example.com\n" },
		  "requirements.txt: install or build (moved to a)\n" },
		{ { ".gitignore", "setup.py" },
		  { "-.gitignore", "-setup.py" },
		  ".gitignore: hides or destroys (deleted)\n" },
		{ { "a" }, { "@.vscode=b" }, ".vscode: opening an editor\n" },
		{ { "a" }, { ".hu\u017f\u212ay/a" }, ".hu\u017f\u212ay/a: any git command\n" },
		{ { "a" },
		  { "Makefile", "z/.envrc", ".exrc" },
		  "z/.envrc: entering the folder\n.exrc: opening an editor\n"
		  "Makefile: install or build\n" },
		{ { "a" }, { "my.envrc", "husky/a", "Makefile.md", ".github/CODEOWNERS" }, "" },
	};

	(void)state;
	check_examples(examples);
}

static void the_user_can_only_add(void **state)
{
	static const struct example examples[] = {
		{ { "a" },
		  { "deploy/x", "b/deploy/x", "b/my.rc", ".envrc", "c/ops/d/e" },
		  ".envrc: entering the folder\nb/my.rc: entering the folder\n"
		  "c/ops/d/e: cron (mine)\ndeploy/x: cron (mine)\n" },
		{ { "deploy/x=launch job" }, { "job" }, "job: cron (called by deploy/x)\n" },
		{ { "jobs.toml=at = 1\nrun = 'a'" },
		  { "jobs.toml=at = 2\nrun = 'a'", "a.py" },
		  "a.py: cron (loaded by jobs.toml)\n" },
		{ { "a" },
		  { "my.json={\"scripts\": {\"a\": \"b\"}}", "b/my.json={}" },
		  "my.json: cron (\"scripts.a\" changed)\n" },
	};

	(void)state;
	test_write("config/triggers.yaml",
		   "triggers:\n"
		   "  Entering the folder: ['*.rc']\n"
		   "  cron:\n"
		   "    - paths: [/deploy/, .envrc, '**/ops/**']\n"
		   "      reason: mine\n"
		   "      follow: commands\n"
		   "    - {paths: jobs.toml, format: toml, keys: run, loads: run}\n"
		   "    - {paths: my.json, check: package-json}\n"
		   "runners: launch\n");
	check_examples(examples);
}

static void mistakes_in_the_users_rules(void **state)
{
	static const char *const mistakes[][2] = {
		{ "trigers: {}", "triggers" },
		{ "triggers: [a]", "each trigger's name" },
		{ "triggers: {a: [{path: b}]}", "paths" },
		{ "triggers: {a: [{reason: b}]}", "needs paths" },
		{ "triggers: {a: [{paths: b, follow: name}]}", "names" },
		{ "triggers: {a: [{paths: b, check: binary}]}", "takes no paths" },
		{ "triggers: {a: [{paths: b, keys: c}]}", "needs format: json, toml or xml" },
		{ "triggers: {a: [{paths: b, format: json, words: c}]}",
		  "does not go with that format" },
		{ "triggers: {a: ['!.envrc']}", "can only add" },
		{ "triggers: {a: [../b]}", "not a path inside" },
		{ "triggers: {a: [b/**/c]}", "use only" },
	};

	(void)state;
	rig_commit(ARGV("a"), ARGV("b"));
	for (size_t i = 0; i < ARRAY_LEN(mistakes); i++) {
		test_write("config/triggers.yaml", mistakes[i][0]);
		assert_null(rig_scan("base", "draft", false));
		assert_contains(test_err.text, "config/triggers.yaml:1");
		assert_contains(test_err.text, mistakes[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(every_path_at_any_depth_and_in_any_case),
		rig_test(kinds_of_change),
		rig_test(the_user_can_only_add),
		rig_test(mistakes_in_the_users_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
