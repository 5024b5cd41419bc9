/* A review in words, with the guest's text escaped, and as JSON. */
#pragma once

#include <jansson.h>

#include "vmrun/review/display/review.h"

/* Few enough that the flagged files are still on the first screen. */
#define DESCRIBE_COMMITS_MAX 20
#define DESCRIBE_BRANCHES_MAX 5

/* Needs only review_select(). The other functions need review_compare() too. */
void describe_findings(struct page *page, const struct review *review);

void describe_summary(struct page *page, const struct review *review);
/* A line for each file, with its counts of lines. */
void describe_files(struct page *page, const struct review *review);

/* Appends a sentence, unescaped, for each kind of work that a draft leaves out. */
void describe_missing_work(const struct draft *draft, const struct history *history,
			   struct strv *notes);

json_t *describe_json(const struct review *review);
