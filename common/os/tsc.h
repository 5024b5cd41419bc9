/* The rate of the host's time-stamp counter, which an emulated guest reads as its own. */
#pragma once

#include <stdint.h>

struct tsc_sample {
	uint64_t ticks;
	uint64_t ns;
};

struct tsc_sample tsc_sample(void);

/* The rate since an earlier sample. Sleeps a few milliseconds if that is too recent to tell. */
uint64_t tsc_khz_since(struct tsc_sample start);
