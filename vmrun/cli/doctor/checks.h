/* The checks of `vmrun doctor`. None changes anything, except to build the default image. */
#pragma once

#include <stdbool.h>

#include "vmrun/state/store/places.h"
#include "vmrun/task/settings/settings.h"

/* What the checks are given, and what they leave for later checks. */
struct doctor {
	const struct places *places;
	bool may_boot;     /* and may build the image to boot */
	const char *accel; /* from --accel, or NULL */

	struct settings settings; /* of the user's file */
	bool has_image;
};

enum check_kind {
	CHECK_REQUIRED,
	CHECK_OPTIONAL, /* tasks can run without it */
	CHECK_BOOT,     /* required, but run only if doctor.may_boot */
};

struct check {
	const char *name;
	const char *purpose; /* what holds if it passes */
	enum check_kind kind;

	/* Exactly one is set. On failure, the error says what is wrong, and then how to mend it. */
	int (*run)(struct err *err);
	int (*run_with)(struct doctor *doctor, struct err *err);
};

/* To be run in order. Ends with a zeroed entry. */
extern const struct check checks[];
