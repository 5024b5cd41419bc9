/* No byte of a share holds what the user has left on no branch or tag. */
#include <string.h>

#include "bridge/hide/pack_cache.h"
#include "tests/unit/bridge/shares/copy.h"
#include "tests/unit/support/canary.h"

static unsigned times_on_the_host;

static void look(const char *checkout, bool is_clean)
{
	AUTO_FREE char *git_dir = xasprintf("copy/%s/.git", strrchr(checkout, '/') + 1);

	usleep(PACK_CACHE_VALID_MS * 1000);
	copy_take();
	if (!is_clean)
		return;
	assert_false(canary_is_under("copy", CANARY));
	assert_true(canary_is_under(git_dir, CANARY_CONTROL));
	times_on_the_host += canary_is_under(checkout, CANARY);
}

static void the_share_never_has_the_canary(void **state)
{
	(void)state;
	canary_play(SHARE, look);
	assert_int_not_equal(times_on_the_host, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_share_never_has_the_canary, copy_enter,
						client_leave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
