#include "common/os/tsc.h"

#include <poll.h>
#include <time.h>
#include <x86intrin.h>

#define SAMPLE_TRIES 16
/* Samples are good to some 100 ns, so this gives a few parts in a million. */
#define INTERVAL_MIN_NS 20000000

struct tsc_sample tsc_sample(void)
{
	struct tsc_sample best = { 0 };
	uint64_t best_spread = UINT64_MAX;

	/* The quickest attempt is the least likely to have been interrupted. */
	for (int i = 0; i < SAMPLE_TRIES; i++) {
		uint64_t before = __rdtsc();
		struct timespec now;
		uint64_t spread;

		clock_gettime(CLOCK_MONOTONIC, &now);
		spread = __rdtsc() - before;
		if (spread < best_spread) {
			best_spread = spread;
			best.ticks = before + spread / 2;
			best.ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
		}
	}
	return best;
}

uint64_t tsc_khz_since(struct tsc_sample start)
{
	struct tsc_sample end;

	while ((end = tsc_sample()).ns - start.ns < INTERVAL_MIN_NS)
		poll(NULL, 0, 1);
	return (uint64_t)((double)(end.ticks - start.ticks) * 1e6 / (double)(end.ns - start.ns) +
			  0.5);
}
