/* Programs outside /usr: they run in a sandbox, which gains nothing that merely lies near them. */
#include "tests/unit/support/test.h"

#include <sys/stat.h>

#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/sandbox/sandbox.h"

/* With "wait" it greets. With other arguments it prints those that are files that it can read. */
static const char tool_source[] =
	"#include <stdio.h>\n"
	"#include <string.h>\n"
	"const char *word(void);\n"
	"int main(int argc, char **argv) {\n"
	"  printf(\"%s\", word());\n"
	"  fflush(stdout);\n"
	"  if (!strcmp(argv[argc - 1], \"wait\")) return getchar();\n"
	"  while (*++argv) if (fopen(*argv, \"r\")) printf(\" %s\", *argv);\n"
	"}\n";

static const char *const bystanders[] = {
	"home/.netrc",          "home/bin/other",        "home/.local/bin/other",
	"home/.local/lib/data", "home/.local/etc/token", "home/.local/share/keyring",
};

static const struct installed_greeting greeting = { ARGV("wait"), "", "ran" };

static void shell(const char *script)
{
	assert_ok(
		spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script) }, NULL, &test_err));
}

/* The prefix home/.local, with bin/tool, which finds its library, and bin/lost, which cannot. */
static void install(void)
{
	for (size_t i = 0; i < ARRAY_LEN(bystanders); i++)
		test_write(bystanders[i], "private");
	test_write("tool.c", tool_source);
	test_write("word.c", "const char *word(void) { return \"ran\"; }\n");
	shell("p=home/.local\n"
	      "cc -shared -fPIC -Wl,-soname,libword.so.1 -o $p/lib/libword.so.1.2 word.c\n"
	      "ln -s libword.so.1.2 $p/lib/libword.so.1\n"
	      "cc -o $p/bin/tool tool.c $p/lib/libword.so.1 '-Wl,-rpath,$ORIGIN/../lib'\n"
	      "cc -o $p/bin/lost tool.c $p/lib/libword.so.1");
}

static int examine(const char *scratch, const char *name, struct installed *out)
{
	AUTO_FREE char *path = xasprintf("%s/%s", scratch, name);

	return installed_examine(path, &greeting, out, &test_err);
}

struct confinement {
	const struct installed *program;
	unsigned protections;
};

static int confine(void *context, struct err *err)
{
	const struct confinement *how = context;

	return sandbox_apply(&(struct sandbox){ .role = &role_git, .program = how->program },
			     how->protections, err);
}

static void check_confined(const char *scratch, const char *name)
{
	AUTO(installed_free) struct installed program = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	const unsigned choices[] = { 0, PROTECT_NAMESPACES, PROTECT_LANDLOCK, PROTECT_ALL };

	assert_ok(examine(scratch, name, &program));
	strv_extend(&argv, strv_array(&program.argv));
	for (size_t i = 0; i < ARRAY_LEN(bystanders); i++)
		strv_push_owned(&argv, xasprintf("%s/%s", scratch, bystanders[i]));
	for (size_t i = 0; i < ARRAY_LEN(choices); i++) {
		AUTO(capture_free) struct capture io = { 0 };
		const struct spawn spawn = {
			.argv = strv_array(&argv),
			.env = strv_array(&program.env),
			.prepare = confine,
			.context = &(struct confinement){ &program, choices[i] },
		};

		assert_ok(spawn_check(&spawn, &io, &test_err));
		if (choices[i])
			assert_string_equal(buf_str(&io.out), "ran");
		else
			assert_contains(buf_str(&io.out), bystanders[0]);
	}
}

static void write_script(const char *path, const char *body)
{
	AUTO_FREE char *text = xasprintf("#!/usr/bin/env sh\nhere=$(dirname \"$0\")\n%s\n", body);

	test_write(path, text);
	assert_ok(chmod(path, 0755));
}

static void a_prefix_in_a_home_folder(void **state)
{
	install();
	check_confined(*state, "home/.local/bin/tool");
}

static void a_farm_of_symlinks(void **state)
{
	install();
	shell("mkdir -p 'profile (1)/bin'; ln -s \"$PWD/home/.local/bin/tool\" 'profile (1)/bin'\n"
	      "ln -s '../profile (1)' home/.profile\n"
	      "mv home/.local/lib 'lib (2)'; ln -s '../../lib (2)' home/.local/lib");
	check_confined(*state, "home/.profile/bin/tool");
}

static void wrappers_that_exec_or_fork(void **state)
{
	install();
	write_script("home/bin/execs", "export LD_LIBRARY_PATH=$here/../.local/lib\n"
				       "exec \"$here/../.local/bin/lost\" \"$@\"");
	write_script("home/bin/forks", "\"$here/execs\" \"$@\"; exit");
	check_confined(*state, "home/bin/execs");
	check_confined(*state, "home/bin/forks");
}

static void what_comes_before_the_answer_is_passed_over(void **state)
{
	install();
	write_script("home/bin/talks", "echo starting; \"$here/../.local/bin/tool\" \"$@\"; exit");
	check_confined(*state, "home/bin/talks");
}

static void a_wrappers_arguments_are_kept_but_not_its_secrets(void **state)
{
	AUTO(installed_free) struct installed program = { 0 };

	install();
	write_script("home/bin/adds", "TOKEN=1 exec \"$here/../.local/bin/tool\" -L '' \"$@\"");
	assert_ok(examine(*state, "home/bin/adds", &program));
	assert_int_equal(program.argv.len, 3);
	assert_string_equal(program.argv.items[1], "-L");
	assert_string_equal(program.argv.items[2], "");
	assert_false(strv_contains(&program.env, "TOKEN=1"));
}

static void a_program_that_cannot_start_is_quoted(void **state)
{
	AUTO(installed_free) struct installed program = { 0 };

	install();
	assert_fails(examine(*state, "home/.local/bin/lost", &program), "libword.so.1");
	write_script("home/bin/mute", "exit 1");
	assert_fails(examine(*state, "home/bin/mute", &program), "mute needs in a sandbox");
	write_script("home/bin/babbles", "exec yes");
	assert_fails(examine(*state, "home/bin/babbles", &program), "no answer");
}

static void the_systems_own_programs_add_nothing(void **state)
{
	AUTO(installed_free) struct installed program = { 0 };

	assert_ok(symlink("/usr/bin/env", "link"));
	assert_ok(examine(*state, "link", &program));
	assert_int_equal(program.files.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_prefix_in_a_home_folder),
		scratch_test(a_farm_of_symlinks),
		scratch_test(wrappers_that_exec_or_fork),
		scratch_test(what_comes_before_the_answer_is_passed_over),
		scratch_test(a_wrappers_arguments_are_kept_but_not_its_secrets),
		scratch_test(a_program_that_cannot_start_is_quoted),
		scratch_test(the_systems_own_programs_add_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
