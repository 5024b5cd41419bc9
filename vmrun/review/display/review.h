/* All that `vmrun review` says about a draft, worked out before any of it is printed. */
#pragma once

#include "vmrun/review/display/history.h"
#include "vmrun/review/display/pathspec.h"
#include "vmrun/review/draft/render.h"
#include "vmrun/review/reader/reader.h"
#include "vmrun/state/store/activity.h"
#include "vmrun/state/store/prompts.h"

/* Limits both the files that are compared and the text of their diff. */
#define REVIEW_BYTES_MAX (512 << 20)

struct review_file {
	const struct change *change;
	struct page_totals totals;
};

struct review {
	/* Input. */
	const struct draft *draft;
	const struct checkout *checkout; /* NULL if it has gone */
	struct pathspec paths;
	bool since_last;

	/* From report_make(), before the sandbox starts. */
	char since[OID_HEX_LEN + 1]; /* the last review, if asked for and there was one */
	struct draft earlier;        /* the draft as it was then; owns only its submodules */
	struct history history;
	struct prompts prompts;
	struct activity activity;

	/* From review_select(). */
	struct change_list whole;  /* changes since the base */
	struct change_list recent; /* changes since the last review */
	struct review_file *files; /* recent if since is set, or else whole, narrowed to paths */
	size_t len;
	struct finding_list findings; /* only those in files */
	size_t findings_outside;      /* how many were left out by paths */
	size_t findings_earlier;      /* how many the last review already showed */

	/* From review_compare(). The caller sets diff.colour, diff.columns and diff.count_only. */
	struct page diff;
};

/* In the sandbox: the first finds the changes and their flags, the second renders the diff. */
int review_select(const struct reading *reading, struct review *review, struct err *err);
int review_compare(struct review *review, struct err *err);
void review_free(struct review *review);
