#include <elf.h>

#include "images/import/accounts.h"
#include "images/import/requirements.h"
#include "tests/unit/support/test.h"

#define AGENT "agent:*:1000:1000::/home/agent:/bin/sh\n"

static void the_agent_is_the_first_with_its_number(void **state)
{
	static const char *const cases[][2] = {
		{ "", "root:*:0:0::/root:/bin/sh\n" AGENT },
		{ "root:x:0:1000\nodd", "root:x:0:1000\nodd\n" AGENT },
		{ "root:x:0:0\nnode:x:1000:1\n", "root:x:0:0\n" AGENT "node:x:1000:1\n" },
		{ "agent:x:7:7\nagents:x:10000:8\n", "agents:x:10000:8\n" AGENT },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(buf_free) struct buf table = { 0 };
		AUTO(buf_free) struct buf edited = { 0 };

		buf_puts(&table, cases[i][0]);
		accounts_edit_passwd(&edited, &table, "/bin/sh");
		assert_string_equal(buf_str(&edited), cases[i][1]);
	}
}

static void programs_must_be_for_x86_64(void **state)
{
	Elf64_Ehdr header = { .e_ident = ELFMAG, .e_machine = EM_X86_64 };

	(void)state;
	assert_ok(requirements_check_machine(&header, sizeof(header), &test_err));
	assert_ok(requirements_check_machine("#!/bin/sh", 9, &test_err));
	header.e_machine = EM_AARCH64;
	assert_fails(requirements_check_machine(&header, sizeof(header), &test_err),
		     "not for x86-64");
}

static void git_must_be_recent(void **state)
{
	(void)state;
	assert_ok(requirements_check_git_version("git version 2.32.0\n", &test_err));
	assert_ok(requirements_check_git_version("git version 3.0\n", &test_err));
	assert_fails(requirements_check_git_version("git version 2.31.8\n", &test_err),
		     "2.32 or later");
	assert_fails(requirements_check_git_version("", &test_err), "2.32 or later");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_agent_is_the_first_with_its_number),
		cmocka_unit_test(programs_must_be_for_x86_64),
		cmocka_unit_test(git_must_be_recent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
