#include "common/base/strv.h"
#include "images/store/registry_ref.h"
#include "tests/unit/support/test.h"

static void a_reference_must_name_its_host(void **state)
{
	(void)state;
	for (const char *const *ref = ARGV("docker://ghcr.io/a/b:1", "docker://localhost/a",
					   "docker://host:5000/a@sha256:00");
	     *ref; ref++)
		assert_ok(registry_ref_check(*ref, &test_err));
	for (const char *const *ref = ARGV("docker://", "docker://node:22", "docker://library/node",
					   "docker://ghcr.io/", "docker://me:key@ghcr.io/a",
					   "docker://ghcr.io/a b", "ghcr.io/a");
	     *ref; ref++)
		assert_fails(registry_ref_check(*ref, &test_err), "docker://HOST/NAME");
}

static void a_digest_takes_the_place_of_the_tag_and_not_of_the_port(void **state)
{
	(void)state;
	for (const char *const *ref =
		     ARGV("docker://h:1/a/b", "docker://h:1/a/b:v", "docker://h:1/a/b:v@sha256:ff");
	     *ref; ref++) {
		AUTO_FREE char *pinned = registry_ref_pin(*ref, "ff");

		assert_string_equal(pinned, "docker://h:1/a/b@sha256:ff");
	}
}

static void images_of_different_hosts_get_different_names(void **state)
{
	AUTO_FREE char *one = registry_ref_image_name("docker://one.test/Node:22.1");
	AUTO_FREE char *two = registry_ref_image_name("docker://two.test/Node:22.1");

	(void)state;
	assert_memory_equal(one, "node-22-1-", 10);
	assert_string_not_equal(one, two);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reference_must_name_its_host),
		cmocka_unit_test(a_digest_takes_the_place_of_the_tag_and_not_of_the_port),
		cmocka_unit_test(images_of_different_hosts_get_different_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
