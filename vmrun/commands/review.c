#include "vmrun/review/review.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/text/say.h"
#include "vmrun/cli/output.h"
#include "vmrun/commands/commands.h"
#include "vmrun/draft/reviewed.h"
#include "vmrun/review/describe.h"
#include "vmrun/review/pager.h"

#define EXIT_FINDINGS 3

static int read_paths(const struct invocation *call, struct review *review, struct err *err)
{
	const char *top = review->checkout ? review->checkout->top : NULL;
	AUTO_FREE char *here = getcwd(NULL, 0);

	for (size_t i = 1; i < call->operands.len; i++)
		if (paths_add(&review->paths, top, here, call->operands.items[i], err) < 0)
			return -1;
	return 0;
}

/* Each of these returns how much of the chosen files it showed, as an enum reviewed, or -1. */

static int show_json(struct review *review, struct err *err)
{
	review->diff.count_only = true;
	if (review_compare(review, err) < 0)
		return -1;
	output_json(describe_json(review));
	return fflush(stdout) == 0 && !ferror(stdout) ? REVIEWED_LISTED : REVIEWED_PART;
}

static int show_findings(const struct review *review, struct err *err)
{
	struct page page = { .colour = render_wants_colour(STDOUT_FILENO) };
	int result;

	describe_findings(&page, review);
	result = pager_show(NULL, cursor_over(page.text.data, page.text.len), err);
	buf_free(&page.text);
	return result < 0 ? -1 : REVIEWED_PART;
}

static int show_all(struct review *review, bool stat, struct err *err)
{
	struct page head = { .colour = render_wants_colour(STDOUT_FILENO) };
	AUTO_FREE char *pager = NULL;
	int result;

	review->diff = (struct page){ .colour = head.colour, .count_only = stat };
	if (review_compare(review, err) < 0 ||
	    (isatty(STDOUT_FILENO) && pager_choose(review->checkout, &pager, err) < 0))
		return -1;
	describe_summary(&head, review);
	buf_puts(&head.text, "\n");
	describe_findings(&head, review);
	buf_puts(&head.text, review->len > 0 ? "\n" : "");
	if (stat)
		describe_files(&head, review);
	buf_append(&head.text, buf_str(&review->diff.text), review->diff.text.len);
	buf_free(&review->diff.text);
	result = pager_show(pager, cursor_over(head.text.data, head.text.len), err);
	buf_free(&head.text);
	if (result < 0)
		return -1;
	return result > 0 && !stat ? REVIEWED_WHOLE : REVIEWED_PART;
}

static int show(const struct invocation *call, struct review *review, struct err *err)
{
	if (review->as_list)
		return show_json(review, err);
	if (option_given(call, "check"))
		return show_findings(review, err);
	return show_all(review, option_given(call, "stat"), err);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(draft_free) struct draft draft = { 0 };
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(review_free) struct review review = { .draft = &draft };
	int shown;

	if (draft_open(&call->places, call->operands.items[0], &draft, err) < 0)
		return -1;
	if (draft_open_checkout(&draft, &checkout, err) == 0)
		review.checkout = &checkout;
	else
		say("warning: your hooks path and ignored files are not checked: %s", err->text);
	if (read_paths(call, &review, err) < 0)
		return COMMAND_MISUSED;
	review.since_last = option_given(call, "since-last");
	review.as_list = option_given(call, "json");
	if (review_select(&call->places, &review, err) < 0)
		return -1;
	shown = show(call, &review, err);
	if (shown < 0)
		return -1;
	if (reviewed_write(&draft, call->operands.len == 1 ? shown : REVIEWED_PART, err) < 0)
		say("warning: this review is not remembered: %s", err->text);
	if (option_given(call, "check") && review.findings.len + review.findings_outside > 0)
		return EXIT_FINDINGS;
	return EXIT_SUCCESS;
}

const struct command review_command = {
	.name = "review",
	.operands = "TASK[/BRANCH] [[--] PATH...]",
	.summary = "Show a task's draft: what would run by itself, then the diff",
	.details = "BRANCH is latest unless given. Nothing from the draft runs, and the checkout\n"
		   "does not change. Paths and quoted globs narrow the diff.\n",
	.options =
		(const struct option[]){
			{ "stat", NULL, "List the files in place of the diff", 0 },
			{ "check", NULL, "Print only the flagged files; exit 3 if there are any",
			  0 },
			{ "since-last", NULL, "Show only what is new since the last whole review",
			  0 },
			OPTION_JSON,
			{ 0 },
		},
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
