/* A draft of three items: the flagged .envrc, a hunk of "code" that can be split, and "notes". */
#pragma once

#include "tests/unit/support/draft.h"
#include "vmrun/review/pick/pick.h"

enum {
	SAMPLE_FLAGGED,
	SAMPLE_CODE,
	SAMPLE_NOTES,
};

struct sample {
	struct test_task task;
	struct pick pick;
};

void sample_start(struct sample *sample);
/* Replaces the pick with one of the draft as it is now, with no choices. */
void sample_reload(struct sample *sample);
void sample_free(struct sample *sample);

/* A character for each item: its commit, or 'd', 'n' or '.' for dropped, skipped or open. */
void assert_choices(const struct sample *sample, const char *expected);
