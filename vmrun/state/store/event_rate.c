#include "vmrun/state/store/event_rate.h"

#include <sys/param.h>

static int64_t time_to_earn_ms(size_t bytes)
{
	return (int64_t)bytes * 1000 / RATION_BYTES_PER_S;
}

bool ration_take(struct ration *ration, size_t details_len, int64_t now_ms)
{
	int64_t full_at_ms =
		MAX(ration->full_at_ms, now_ms) + time_to_earn_ms(RATION_EVENT_BYTES + details_len);

	if (full_at_ms - now_ms > time_to_earn_ms(RATION_BURST_BYTES))
		return false;
	ration->full_at_ms = full_at_ms;
	return true;
}
