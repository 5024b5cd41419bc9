/* The command that installs a missing package. */
#include "common/os/package.h"
#include "tests/unit/support/test.h"

static void check(enum package_manager manager, const char *hint)
{
	err_set(&test_err, "missing");
	assert_fails(package_hint_for(manager, "qemu-system-x86 git qemu-utils", &test_err), hint);
}

static void each_manager_gets_its_own_names(void **state)
{
	(void)state;
	check(PACKAGE_APT,
	      "missing\nInstall with: sudo apt-get install qemu-system-x86 git qemu-utils");
	check(PACKAGE_DNF, "sudo dnf install qemu-system-x86-core git qemu-img");
	check(PACKAGE_PACMAN, "sudo pacman -S --needed qemu-system-x86 git qemu-img");
	check(PACKAGE_UNKNOWN, "what Debian packages as: qemu-system-x86 git qemu-utils");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_manager_gets_its_own_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
