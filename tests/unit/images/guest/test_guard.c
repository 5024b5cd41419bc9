/* Tests only the decision. What it guards must never be tried outside a guest. */
#include "images/guest/system/guest_only.h"
#include "tests/unit/support/test.h"

static void an_ordinary_process_owns_no_machine(void **state)
{
	(void)state;
	assert_fails(guest_only_check(&test_err), "first process of a vmrun guest");
	assert_fails(guest_only_claim(&test_err), "first process of a vmrun guest");
	assert_fails(guest_only_check(&test_err), "first process of a vmrun guest");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ordinary_process_owns_no_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
