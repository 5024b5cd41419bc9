/* Runs a step's command in a guest, and shows how it goes. Trusts nothing that the guest sends. */
#pragma once

#include "images/build/progress.h"
#include "images/recipe/steps.h"

#define STEP_TIMEOUT_ENV "VMRUN_STEP_TIMEOUT"
#define STEP_TIMEOUT_DEFAULT "1h"
#define STEP_TIMEOUT_MAX_MS (2 * 60 * 60 * 1000)
#define STEP_TAIL_LINES 30

/* A zeroed struct has not begun. */
struct step_run {
	char *label;
	struct progress progress;
	int timeout_ms;
	struct buf tail;    /* of both output streams */
	struct buf *output; /* if set, gets the standard output instead */
	size_t output_max;  /* 0 means MSG_BODY_MAX */
};

int step_begin(struct step_run *run, const char *label, struct err *err);

/* stream is good for one guest request. Any status but 0 is an error. */
int step_run(struct step_run *run, int stream, const struct step *step, struct err *err);

/* The last lines of the output, each marked as a quotation, but not escaped. */
void step_quote_output(const struct step_run *run, struct strv *lines);
void step_show_output(struct step_run *run);

void step_end(struct step_run *run);
