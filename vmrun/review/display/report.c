#include "vmrun/review/display/report.h"

#include "common/output/output.h"
#include "common/text/say.h"
#include "vmrun/review/display/describe.h"
#include "vmrun/review/draft/last_review.h"
#include "vmrun/review/reader/answer.h"

struct job_input {
	struct review *review;
	enum report_form form;
};

static void describe_all(struct page *page, const struct review *review, enum report_form form)
{
	describe_conversation(page, review);
	describe_summary(page, review);
	buf_puts(&page->text, "\n");
	describe_findings(page, review);
	buf_puts(&page->text, review->len > 0 ? "\n" : "");
	if (form == REPORT_STAT)
		describe_files(page, review);
	buf_append(&page->text, buf_str(&review->diff.text), review->diff.text.len);
}

/* Runs in the sandbox. */
static int write_report(struct reading *reading, void *context, struct err *err)
{
	const struct job_input *input = context;
	struct review *review = input->review;
	struct page page = { .colour = review->diff.colour, .columns = review->diff.columns };

	review->draft = &reading->draft;
	review->diff.count_only = input->form != REPORT_DIFF;
	if (review_select(reading, review, err) < 0 ||
	    history_read_bodies(reading->draft.clone, &review->history, err) < 0 ||
	    (input->form != REPORT_FINDINGS && review_compare(review, err) < 0))
		return -1;
	answer_put_number(&page.text, review->findings.len + review->findings_outside > 0);
	if (input->form == REPORT_FINDINGS)
		describe_findings(&page, review);
	else if (input->form == REPORT_JSON)
		output_format_json(describe_json(review), &page.text);
	else
		describe_all(&page, review, input->form);
	reading->answer = page.text;
	return 0;
}

/* JSON has no diff, so there an earlier list counts as the last review. */
static int find_last_review(struct review *review, enum report_form form, struct err *err)
{
	struct draft *earlier = &review->earlier;
	int found;

	*earlier = *review->draft;
	earlier->submodules = (struct submodule_list){ 0 };
	found = last_review_restore(earlier, form == REPORT_JSON ? REVIEWED_LISTED : REVIEWED_WHOLE,
				    err);
	if (found > 0)
		memcpy(review->since, earlier->tip, sizeof(review->since));
	return found;
}

/* The draft can be reviewed without it. */
static void read_conversation(struct review *review)
{
	struct err err;

	if (prompts_read(&review->draft->task, &review->prompts, &err) < 0)
		say("warning: %s", err.text);
	activity_read(&review->draft->task, &review->activity);
}

int report_make(const struct places *places, struct review *review, enum report_form form,
		struct report *out, struct err *err)
{
	const struct reader reader = { places, review->draft, review->checkout, .job = write_report,
				       .context = &(struct job_input){ review, form } };
	struct answer answer = { 0 };

	if (review->since_last && find_last_review(review, form, err) < 0)
		return -1;
	if (form != REPORT_FINDINGS &&
	    history_read(review->draft, review->since[0] ? review->since : NULL, &review->history,
			 err) < 0)
		return -1;
	if (form != REPORT_FINDINGS)
		read_conversation(review);
	if (reader_run(&reader, &out->answer, err) < 0)
		return -1;
	answer.rest = cursor_over(out->answer.data, out->answer.len);
	out->is_flagged = answer_take_number(&answer, true);
	out->text = answer_take_display(&answer);
	return answer_end(&answer, err);
}

void report_free(struct report *report)
{
	buf_free(&report->answer);
}
