/* Tests only the decision. What it guards must never be tried outside a guest. */
#include "images/guest/system/guard.h"
#include "tests/unit/support/test.h"

static void an_ordinary_process_owns_no_machine(void **state)
{
	(void)state;
	assert_fails(guard_check(&test_err), "first process of a vmrun guest");
	assert_fails(guard_claim_machine(&test_err), "first process of a vmrun guest");
	assert_fails(guard_check(&test_err), "first process of a vmrun guest");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ordinary_process_owns_no_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
