#include "vmrun/review/display/describe.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/record/record.h"
#include "common/text/units.h"
#include "vmrun/review/display/quote.h"

#define PATH_COLUMN_MAX 40

static void describe_finding(struct page *page, const struct finding *finding, int width)
{
	render_styled(page, STYLE_WARNING, "  %-*s", width, finding->path);
	render_styled(page, STYLE_PLAIN, "  %s", finding->trigger);
	if (finding->reason)
		render_styled(page, STYLE_FAINT, " (%s)", finding->reason);
	buf_puts(&page->text, "\n");
}

void describe_findings(struct page *page, const struct review *review)
{
	const struct finding_list *findings = &review->findings;
	const char *since = review->since[0] ? " since the last review" : "";
	size_t outside = review->findings_outside, earlier = review->findings_earlier;
	size_t width = 0;

	if (findings->len > 0)
		render_line(page, STYLE_HEADING,
			    "%zu flagged file%s%s, the most automatic first:", findings->len,
			    plural(findings->len), since);
	else if (outside == 0)
		render_line(page, STYLE_PLAIN, "no known automatic triggers changed%s", since);
	for (size_t i = 0; i < findings->len; i++)
		width = MAX(width, strlen(findings->items[i].path));
	for (size_t i = 0; i < findings->len; i++)
		describe_finding(page, &findings->items[i], (int)MIN(width, PATH_COLUMN_MAX));
	if (outside > 0)
		render_line(page, STYLE_WARNING, "%zu flagged file%s outside the given paths",
			    outside, plural(outside));
	if (earlier > 0)
		render_line(page, STYLE_PLAIN, "%zu flagged file%s unchanged since the last review",
			    earlier, plural(earlier));
}

static const char *first_prompt(const struct prompts *prompts)
{
	return prompts->len > 0 ? prompts->items[0].text : NULL;
}

static const char *last_message(const struct prompts *prompts)
{
	for (size_t i = prompts->len; i > 1; i--)
		if (!prompt_is_waiting(&prompts->items[i - 1]))
			return prompts->items[i - 1].text;
	return NULL;
}

static void describe_speech(struct page *page, const char *title, const char *text, size_t rows)
{
	if (!text)
		return;
	render_line(page, STYLE_HEADING, "%s", title);
	quote_text(page, text, rows);
	buf_puts(&page->text, "\n");
}

void describe_conversation(struct page *page, const struct review *review)
{
	describe_speech(page, "Your prompt:", first_prompt(&review->prompts),
			DESCRIBE_PROMPT_ROWS_MAX);
	describe_speech(page, "Your latest message:", last_message(&review->prompts),
			DESCRIBE_PROMPT_ROWS_MAX);
	describe_speech(page, "The agent's last words, as the guest reports them:",
			review->activity.last_words, DESCRIBE_WORDS_ROWS_MAX);
}

static void describe_base(struct page *page, const struct review *review)
{
	const struct draft *draft = review->draft;

	if (draft->ancestry == ANCESTRY_INNER && draft->base[0])
		render_line(page, STYLE_PLAIN, "base     %.12s, your commit of that submodule",
			    draft->base);
	else if (draft->ancestry == ANCESTRY_INNER)
		render_line(page, STYLE_PLAIN, "base     none: that repository is new");
	else if (!draft->base[0])
		render_line(page, STYLE_PLAIN, "base     none: the project had no commit");
	else if (draft->ancestry == ANCESTRY_REWRITTEN)
		render_line(page, STYLE_WARNING,
			    "base     %.12s, which the draft has amended or dropped", draft->base);
	else if (draft->ancestry == ANCESTRY_UNRELATED)
		render_line(page, STYLE_WARNING,
			    "base     %.12s, the task's: the draft shares no history with it",
			    draft->base);
	else
		render_line(page, STYLE_PLAIN, "base     %.12s", draft->base);
	if (review->since[0])
		render_line(page, STYLE_PLAIN, "since    %.12s, the last review%s", review->since,
			    review->recent.len == 0 ? ": nothing is new" : "");
	else if (review->since_last)
		render_line(
			page, STYLE_PLAIN,
			"since    no earlier review of the whole draft, so this shows everything");
}

static void describe_subject(struct page *page, const struct history_commit *commit)
{
	AUTO_FREE char *line =
		xasprintf("  %.12s  %s (%s)", commit->id, commit->subject, commit->author);

	render_styled(page, STYLE_POSITION, "  %.12s", commit->id);
	if (quote_fits(page, line)) {
		render_styled(page, STYLE_PLAIN, "  %s", commit->subject);
		render_line(page, STYLE_FAINT, " (%s)", commit->author);
	} else {
		AUTO_FREE char *rest = xasprintf("%s (%s)", commit->subject, commit->author);

		buf_puts(&page->text, "  ");
		quote_rest_of_row(page, strlen("  0123456789ab  "), rest);
	}
}

static void describe_commits(struct page *page, const struct history *history)
{
	size_t shown = MIN(history->len, DESCRIBE_COMMITS_MAX);
	size_t rows_left = DESCRIBE_BODIES_ROWS_MAX;

	render_line(page, STYLE_PLAIN, "commits  %" PRIu64, history->total);
	for (size_t i = 0; i < shown; i++) {
		describe_subject(page, &history->commits[i]);
		if (history->commits[i].body)
			rows_left -= quote_text(page, history->commits[i].body,
						MIN(rows_left, DESCRIBE_BODY_ROWS_MAX));
	}
	if (history->total > shown)
		render_line(page, STYLE_FAINT, "  and %" PRIu64 " earlier", history->total - shown);
}

static void describe_counts(struct page *page, const struct page_totals *totals, int width)
{
	AUTO_FREE char *added = xasprintf("+%zu", totals->added);
	AUTO_FREE char *removed = xasprintf("-%zu", totals->removed);

	render_styled(page, STYLE_ADDED, "%*s", width, added);
	render_styled(page, STYLE_REMOVED, " %*s", width, removed);
}

static void describe_size(struct page *page, const struct review *review)
{
	const struct page_totals *totals = &review->diff.totals;

	render_styled(page, STYLE_PLAIN, "size     %zu file%s%s, ", review->len,
		      plural(review->len),
		      review->paths.globs.len > 0 ? " in the given paths" : "");
	describe_counts(page, totals, 0);
	if (totals->unshown > 0)
		render_styled(page, STYLE_WARNING, "; %zu cannot be shown as text",
			      totals->unshown);
	buf_puts(&page->text, "\n");
}

void describe_missing_work(const struct draft *draft, const struct history *history,
			   struct strv *notes)
{
	AUTO_FREE char *branches = strv_join_some(&history->other_branches, DESCRIBE_BRANCHES_MAX);
	AUTO_FREE char *tasks = strv_join_some(&draft->ahead, DESCRIBE_BRANCHES_MAX);

	if (draft->ahead.len > 0)
		strv_push_owned(
			notes,
			xasprintf("this draft started from %s, whose newer work it lacks", tasks));
	if (history->other_branches.len > 0)
		strv_push_owned(notes, xasprintf("work that this draft lacks is on %s", branches));
}

static void describe_submodules(struct page *page, const struct submodule_list *submodules)
{
	for (size_t i = 0; i < submodules->len; i++) {
		const struct submodule *sub = &submodules->items[i];
		AUTO_FREE char *text = submodule_describe(sub);

		render_line(page, sub->state == SUBMODULE_OPEN ? STYLE_PLAIN : STYLE_WARNING,
			    "note     %s", text);
	}
}

void describe_summary(struct page *page, const struct review *review)
{
	const struct draft *draft = review->draft;
	AUTO(strv_free) struct strv notes = { 0 };

	render_line(page, STYLE_HEADING, "draft    %s/%s at %.12s", draft->task.name, draft->branch,
		    draft->tip);
	describe_base(page, review);
	describe_commits(page, &review->history);
	describe_size(page, review);
	describe_submodules(page, &draft->submodules);
	describe_missing_work(draft, &review->history, &notes);
	for (size_t i = 0; i < notes.len; i++)
		render_line(page, STYLE_PLAIN, "note     %s", notes.items[i]);
}

static const char *status_of(const struct change *change)
{
	if (!change->old.path || !change->new.path)
		return change->new.path ? "added" : "deleted";
	return change_is_rename(change) ? "renamed" : "modified";
}

void describe_files(struct page *page, const struct review *review)
{
	for (size_t i = 0; i < review->len; i++) {
		const struct review_file *file = &review->files[i];
		const struct change *change = file->change;

		render_styled(page, STYLE_PLAIN, "%-8s ", status_of(change));
		describe_counts(page, &file->totals, (int)strlen("+9999"));
		if (change_is_rename(change))
			render_styled(page, STYLE_PLAIN, "  %s => %s", change->old.path,
				      change->new.path);
		else
			render_styled(page, STYLE_PLAIN, "  %s", change_path(change));
		if (change->old.path && change->new.path && change->old.mode != change->new.mode)
			render_styled(page, STYLE_FAINT, " (mode %06o)", change->new.mode);
		if (file->totals.unshown)
			render_styled(page, STYLE_WARNING, " (not shown as text)");
		buf_puts(&page->text, "\n");
	}
}

static json_t *encode_commits(const struct history *history)
{
	json_t *array = json_array();

	for (size_t i = 0; i < history->len; i++) {
		const struct history_commit *commit = &history->commits[i];

		json_array_append_new(array, json_pack("{so so so so}", "commit",
						       record_string(commit->id), "author",
						       record_string(commit->author), "subject",
						       record_string(commit->subject), "body",
						       record_string(commit->body)));
	}
	return array;
}

static json_t *encode_file(const struct review_file *file)
{
	const struct change *change = file->change;

	return json_pack(
		"{so so ss sI sI sb}", "path", record_string(change_path(change)), "old_path",
		record_string(change_is_rename(change) ? change->old.path : NULL), "status",
		status_of(change), "added", (json_int_t)file->totals.added, "removed",
		(json_int_t)file->totals.removed, "text", !file->totals.unshown);
}

static json_t *encode_finding(const struct finding *finding)
{
	return json_pack("{so so so}", "path", record_string(finding->path), "trigger",
			 record_string(finding->trigger), "reason", record_string(finding->reason));
}

json_t *describe_findings_json(const struct finding_list *findings)
{
	json_t *array = json_array();

	for (size_t i = 0; i < findings->len; i++)
		json_array_append_new(array, encode_finding(&findings->items[i]));
	return array;
}

static json_t *encode_submodules(const struct submodule_list *submodules)
{
	json_t *array = json_array();

	for (size_t i = 0; i < submodules->len; i++) {
		const struct submodule *sub = &submodules->items[i];

		json_array_append_new(array,
				      json_pack("{so ss? ss? sb}", "path", record_string(sub->path),
						"base", sub->base[0] ? sub->base : NULL, "commit",
						sub->tip[0] ? sub->tip : NULL, "compared",
						sub->state == SUBMODULE_OPEN));
	}
	return array;
}

json_t *describe_json(const struct review *review)
{
	const struct draft *draft = review->draft;
	json_t *object = json_object(), *files = json_array();

	for (size_t i = 0; i < review->len; i++)
		json_array_append_new(files, encode_file(&review->files[i]));

	json_object_set_new(object, "task", record_string(draft->task.name));
	json_object_set_new(object, "branch", record_string(draft->branch));
	json_object_set_new(object, "commit", record_string(draft->tip));
	json_object_set_new(object, "base", record_string(draft->base[0] ? draft->base : NULL));
	json_object_set_new(object, "unrelated",
			    json_boolean(draft->ancestry == ANCESTRY_UNRELATED));
	json_object_set_new(object, "since",
			    record_string(review->since[0] ? review->since : NULL));
	json_object_set_new(object, "prompt", record_string(first_prompt(&review->prompts)));
	json_object_set_new(object, "last_message", record_string(last_message(&review->prompts)));
	json_object_set_new(object, "last_words", record_string(review->activity.last_words));
	json_object_set_new(object, "commit_count",
			    json_integer((json_int_t)review->history.total));
	json_object_set_new(object, "commits", encode_commits(&review->history));
	json_object_set_new(object, "other_work", record_strings(&review->history.other_branches));
	json_object_set_new(object, "tasks_ahead", record_strings(&draft->ahead));
	json_object_set_new(object, "submodules", encode_submodules(&draft->submodules));
	json_object_set_new(object, "files", files);
	json_object_set_new(object, "findings", describe_findings_json(&review->findings));
	json_object_set_new(object, "findings_outside",
			    json_integer((json_int_t)review->findings_outside));
	json_object_set_new(object, "findings_earlier",
			    json_integer((json_int_t)review->findings_earlier));
	return object;
}
