/* A review in words, with the guest's text escaped, and as JSON. */
#pragma once

#include <jansson.h>

#include "vmrun/review/display/review.h"

/* Few enough that the flagged files are still near the top. */
#define DESCRIBE_COMMITS_MAX 20
#define DESCRIBE_BRANCHES_MAX 5

/* In rows of a quote. JSON has the rest. */
#define DESCRIBE_PROMPT_ROWS_MAX 6
#define DESCRIBE_WORDS_ROWS_MAX 12
#define DESCRIBE_BODY_ROWS_MAX 12
#define DESCRIBE_BODIES_ROWS_MAX 40

/* Needs only review_select(). The other functions need review_compare() too. */
void describe_findings(struct page *page, const struct review *review);

/* The task's prompt, the latest message that the agent has had, and its last words. */
void describe_conversation(struct page *page, const struct review *review);
void describe_summary(struct page *page, const struct review *review);
/* A line for each file, with its counts of lines. */
void describe_files(struct page *page, const struct review *review);

/* Appends a sentence, unescaped, for each kind of work that a draft leaves out. */
void describe_missing_work(const struct draft *draft, const struct history *history,
			   struct strv *notes);

json_t *describe_json(const struct review *review);
json_t *describe_findings_json(const struct finding_list *findings);
