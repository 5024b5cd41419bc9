#include "tests/unit/support/test.h"
#include "vmrun/state/store/event_rate.h"
#include "vmrun/state/store/refusals.h"

#define DETAILS_LEN 50
#define EVENT_LEN (EVENT_RATE_EVENT_BYTES + DETAILS_LEN)

static int take_all(struct event_rate *rate, int64_t now_ms)
{
	int count = 0;

	while (event_rate_allow(rate, DETAILS_LEN, now_ms))
		count++;
	return count;
}

static void events_get_a_burst_and_then_a_steady_rate(void **state)
{
	struct event_rate rate = { 0 };

	(void)state;
	assert_int_equal(take_all(&rate, 1000), EVENT_RATE_BURST_BYTES / EVENT_LEN);
	assert_int_equal(take_all(&rate, 11000), 10 * EVENT_RATE_BYTES_PER_S / EVENT_LEN);
	assert_int_equal(take_all(&rate, INT32_MAX), EVENT_RATE_BURST_BYTES / EVENT_LEN);
}

static void only_the_latest_refusals_are_kept(void **state)
{
	AUTO(refusals_free) struct refusals list = { 0 };

	(void)state;
	for (int port = 1; port <= 2 * REFUSALS_MAX; port++) {
		assert_true(refusals_add(&list, "a.test", port, "no rule", NULL));
		assert_false(refusals_add(&list, "a.test", port, "no rule", NULL));
	}
	assert_int_equal(list.len, REFUSALS_MAX);
	assert_int_equal(list.items[0].port, REFUSALS_MAX + 1);
	assert_false(refusals_remove(&list, "a.test", 1));
	assert_true(refusals_remove(&list, "a.test", 2 * REFUSALS_MAX));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_get_a_burst_and_then_a_steady_rate),
		cmocka_unit_test(only_the_latest_refusals_are_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
