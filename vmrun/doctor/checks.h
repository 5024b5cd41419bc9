/* What vmrun needs of the host. No check changes anything. */
#pragma once

#include <stdbool.h>

#include "vmrun/store/places.h"

struct check {
	const char *name;
	const char *purpose; /* what holds if it passes */
	bool optional;       /* tasks can run without it */

	/* On failure, the error says what is wrong, and then how to mend it. */
	int (*run)(const struct places *places, struct err *err);
};

/* Ends with a zeroed one. */
extern const struct check checks[];
