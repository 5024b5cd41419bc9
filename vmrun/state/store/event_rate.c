#include "vmrun/state/store/event_rate.h"

#include <sys/param.h>

static int64_t time_to_earn_ms(size_t bytes)
{
	return (int64_t)bytes * 1000 / EVENT_RATE_BYTES_PER_S;
}

bool event_rate_allow(struct event_rate *rate, size_t details_len, int64_t now_ms)
{
	int64_t full_at_ms = MAX(rate->full_at_ms, now_ms) +
			     time_to_earn_ms(EVENT_RATE_EVENT_BYTES + details_len);

	if (full_at_ms - now_ms > time_to_earn_ms(EVENT_RATE_BURST_BYTES))
		return false;
	rate->full_at_ms = full_at_ms;
	return true;
}
