#include <stdio.h>

#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/review/display/pager.h"
#include "vmrun/review/display/report.h"
#include "vmrun/review/draft/last_review.h"

#define EXIT_FINDINGS 3

static int read_paths(const struct invocation *call, struct review *review, struct err *err)
{
	const char *top = review->checkout ? review->checkout->top : NULL;
	AUTO_FREE char *here = getcwd(NULL, 0);

	for (size_t i = 1; i < call->operands.len; i++)
		if (pathspec_add(&review->paths, top, here, call->operands.items[i], err) < 0)
			return -1;
	return 0;
}

static enum report_form find_form(const struct invocation *call)
{
	if (option_given(call, "json"))
		return REPORT_JSON;
	if (option_given(call, "check"))
		return REPORT_FINDINGS;
	return option_given(call, "stat") ? REPORT_STAT : REPORT_DIFF;
}

/* Returns how much of the chosen files the user was shown, as an enum review_extent, or -1. */
static int show(const struct review *review, enum report_form form, struct cursor text,
		struct err *err)
{
	AUTO_FREE char *pager = NULL;
	int result;

	if (form == REPORT_JSON) {
		fwrite(text.at, 1, text.left, stdout);
		return fflush(stdout) == 0 && !ferror(stdout) ? REVIEWED_LISTED : REVIEWED_PART;
	}
	if (form != REPORT_FINDINGS && isatty(STDOUT_FILENO) &&
	    pager_choose(review->checkout, &pager, err) < 0)
		return -1;
	result = pager_show(pager, text, err);
	if (result < 0)
		return -1;
	return result > 0 && form == REPORT_DIFF ? REVIEWED_WHOLE : REVIEWED_PART;
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(draft_free) struct draft draft = { 0 };
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(review_free) struct review review = { .draft = &draft };
	AUTO(report_free) struct report report = { 0 };
	enum report_form form = find_form(call);
	int shown;

	if (draft_open(&call->places, call->operands.items[0], &draft, err) < 0)
		return -1;
	if (task_checkout_open(&draft.task, &checkout, err) == 0)
		review.checkout = &checkout;
	else
		say("warning: your hooks path and ignored files are not checked: %s", err->text);
	if (read_paths(call, &review, err) < 0)
		return COMMAND_MISUSED;
	review.since_last = option_given(call, "since-last");
	review.diff.colour = render_wants_colour(STDOUT_FILENO);
	review.diff.columns = render_columns();
	if (report_make(&call->places, &review, form, &report, err) < 0)
		return -1;
	shown = show(&review, form, report.text, err);
	if (shown < 0)
		return -1;
	if (last_review_write(&draft, call->operands.len == 1 ? shown : REVIEWED_PART, err) < 0)
		say("warning: this review is not remembered: %s", err->text);
	if (option_given(call, "check") && report.is_flagged)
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
