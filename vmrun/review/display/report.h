/* A review as it is printed. The draft's trees and files are read in the sandbox. */
#pragma once

#include "vmrun/review/display/review.h"

enum report_form {
	REPORT_DIFF,
	REPORT_STAT,
	REPORT_FINDINGS,
	REPORT_JSON,
};

struct report {
	struct cursor text; /* safe for a terminal; it points into answer */
	bool is_flagged;    /* any file is, even outside the review's paths */
	struct buf answer;
};

/* The caller sets the review's input fields, and diff.colour. */
int report_make(const struct places *places, struct review *review, enum report_form form,
		struct report *out, struct err *err);
void report_free(struct report *report);
