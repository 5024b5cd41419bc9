#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/cli/commands/trial.h"
#include "vmrun/cli/report/summary.h"
#include "vmrun/review/display/describe.h"
#include "vmrun/review/display/outline.h"
#include "vmrun/review/display/quote.h"
#include "vmrun/task/launch/jobs.h"

#define HEADINGS "NAME", "STATE", "FILES", "LINES", "FLAGS", "COST", "RESULT", "HUNKS", "SHARED"
#define COLUMNS (ARRAY_LEN(ARGV(HEADINGS)) - 1)
#define TASKS_MAX JOBS_MAX
#define OUTPUT_LINES_SHOWN 20

struct row {
	const char *name;
	struct draft draft;
	struct activity activity;
	struct outline outline;
	bool is_read;              /* it has an outline */
	char *error;               /* the first that it met */
	const struct trial *trial; /* NULL unless the command ran to its end */
};

struct table {
	struct row *rows;
	size_t len;
	struct trials trials;
};

static void table_free(struct table *table)
{
	for (struct row *row = table->rows; row < table->rows + table->len; row++) {
		draft_free(&row->draft);
		activity_free(&row->activity);
		outline_free(&row->outline);
		free(row->error);
	}
	free(table->rows);
	trials_free(&table->trials);
}

/* One draft's fault spoils only its own row. */
static void note_failure(struct row *row, const struct err *err)
{
	say("%s: %s", row->name, err->text);
	row->error = row->error ?: xstrdup(err->text);
}

/* Refuses what it can before anything slow begins. */
static int check_request(const struct invocation *call, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };

	if (call->operands.len > TASKS_MAX)
		return err_set(err, "'compare' takes at most %d tasks", TASKS_MAX);
	if (launching_add_options(call, &settings, err) < 0)
		return -1;
	if (settings.len == 0 || call->guest_command.len > 0)
		return 0;
	err_set(err, "%s is for the VMs that run a command", settings.items[0].origin);
	return err_hint(err, "Give one after '--', as in: vmrun compare TASK... -- make test");
}

static int check_names(const struct invocation *call, struct err *err)
{
	for (size_t i = 0; i < call->operands.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(call->places.state, call->operands.items[i], &task, err) < 0)
			return -1;
	}
	return 0;
}

static int read_row(const struct places *places, struct row *row, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	bool has_checkout;

	if (draft_open(places, row->name, &row->draft, err) < 0)
		return -1;
	activity_read(&row->draft.task, &row->activity);
	has_checkout = task_checkout_open(&row->draft.task, &checkout, err) == 0;
	if (!has_checkout)
		say("warning: your hooks path and ignored files are not checked: %s", err->text);
	return outline_make(places, &row->draft, has_checkout ? &checkout : NULL, &row->outline,
			    err);
}

static void read_rows(const struct invocation *call, struct table *table)
{
	struct err err;

	table->len = call->operands.len;
	table->rows = xcalloc(table->len, sizeof(*table->rows));
	for (size_t i = 0; i < table->len; i++) {
		struct row *row = &table->rows[i];

		row->name = call->operands.items[i];
		row->is_read = read_row(&call->places, row, &err) == 0;
		if (!row->is_read)
			note_failure(row, &err);
	}
}

/* Returns as trials_run() does. */
static int try_rows(const struct invocation *call, struct table *table, size_t at_once,
		    struct err *err)
{
	struct trials *trials = &table->trials;
	int result;

	if (trials_make(table->len, trials, err) < 0)
		return -1;
	for (size_t i = 0; i < table->len; i++)
		trials->items[i].draft = table->rows[i].is_read ? &table->rows[i].draft : NULL;
	if (isatty(STDERR_FILENO))
		say("running the command on each draft, in a fresh VM");
	result = trials_run(call, trials, at_once, err);
	for (size_t i = 0; result == 0 && i < table->len; i++) {
		if (trials->items[i].exit_code != NO_EXIT_CODE)
			table->rows[i].trial = &trials->items[i];
		else if (trials->items[i].draft)
			note_failure(&table->rows[i], &trials->items[i].err);
	}
	return result;
}

struct overlap {
	size_t files;
	size_t hunks;
	bool is_whole; /* the two have the same hunks */
};

/* Returns false if other is not one to set row beside. */
static bool find_overlap(const struct row *row, const struct row *other, struct overlap *out)
{
	const struct outline *ours = &row->outline, *theirs = &other->outline;

	if (row == other || !row->is_read || !other->is_read)
		return false;
	out->files = hashes_count_shared(&ours->files, &theirs->files);
	out->hunks = hashes_count_shared(&ours->hunks, &theirs->hunks);
	out->is_whole = out->hunks == ours->hunks.len && out->hunks == theirs->hunks.len;
	return true;
}

static char *shared_text(const struct table *table, const struct row *row)
{
	AUTO(strv_free) struct strv parts = { 0 };
	struct overlap overlap;

	for (const struct row *other = table->rows; other < table->rows + table->len; other++)
		if (find_overlap(row, other, &overlap) && overlap.hunks > 0)
			strv_push_owned(&parts, overlap.is_whole
							? xasprintf("same as %s", other->name)
							: xasprintf("%zu with %s", overlap.hunks,
								    other->name));
	return parts.len > 0 ? strv_join(&parts, ", ") : xstrdup("-");
}

static char *cost_text(const struct activity *activity)
{
	if (activity->cost_micro_usd > 0)
		return xasprintf("$%.2f", activity_cost_usd(activity));
	if (activity_has_tokens(activity))
		return xasprintf("%" PRIu64 " tokens",
				 activity->input_tokens + activity->output_tokens);
	return xstrdup("-");
}

static char *result_text(const struct row *row)
{
	if (!row->trial)
		return xstrdup(row->error ? "error" : "-");
	if (row->trial->exit_code == EXIT_SUCCESS)
		return xstrdup("passed");
	return xasprintf("failed (%d)", row->trial->exit_code);
}

static char *count_text(const struct row *row, size_t count)
{
	return row->is_read ? xasprintf("%zu", count) : xstrdup("-");
}

static void add_cells(const struct table *table, const struct row *row, struct strv *cells)
{
	const struct outline *outline = &row->outline;

	strv_push(cells, row->name);
	strv_push_owned(cells, summary_state(&row->draft.task));
	strv_push_owned(cells, count_text(row, outline->files.len));
	strv_push_owned(cells, row->is_read ? xasprintf("+%" PRIu64 " -%" PRIu64, outline->added,
							outline->removed)
					    : xstrdup("-"));
	strv_push_owned(cells, count_text(row, outline->findings.len));
	strv_push_owned(cells, cost_text(&row->activity));
	strv_push_owned(cells, result_text(row));
	strv_push_owned(cells, count_text(row, outline->hunks.len));
	strv_push_owned(cells, shared_text(table, row));
}

/* The caller frees it. */
static char *escape_output(const struct trial *trial)
{
	struct buf text = { 0 };

	escape_append(&text, trial->output, trial->output_len, ESCAPE_BLOCK);
	return buf_take(&text);
}

/* Quoted, so that the guest's lines cannot pass for rows of ours. */
static void print_output(const struct row *row)
{
	AUTO_FREE char *text = escape_output(row->trial);
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(buf_free) struct buf tail = { 0 };
	struct page page = { .columns = render_columns() };

	strv_split(&lines, text, strlen(text), '\n');
	if (lines.len == 0)
		return;
	for (size_t i = lines.len - MIN(lines.len, OUTPUT_LINES_SHOWN); i < lines.len; i++)
		buf_printf(&tail, "%s\n", lines.items[i]);
	quote_text(&page, tail.data, SIZE_MAX);
	printf("\nThe end of the command's output on %s:\n%s", row->name, buf_str(&page.text));
	buf_free(&page.text);
}

static void print_table(const struct table *table)
{
	AUTO(strv_free) struct strv cells = { 0 };

	strv_extend(&cells, ARGV(HEADINGS));
	for (size_t i = 0; i < table->len; i++)
		add_cells(table, &table->rows[i], &cells);
	output_table(&cells, COLUMNS);
	for (const struct row *row = table->rows; row < table->rows + table->len; row++)
		if (row->trial && row->trial->exit_code != EXIT_SUCCESS)
			print_output(row);
}

static json_t *encode_shared(const struct table *table, const struct row *row)
{
	json_t *array = json_array();
	struct overlap overlap;

	for (const struct row *other = table->rows; other < table->rows + table->len; other++)
		if (find_overlap(row, other, &overlap))
			json_array_append_new(array, json_pack("{ss sI sI sb}", "name", other->name,
							       "files", (json_int_t)overlap.files,
							       "hunks", (json_int_t)overlap.hunks,
							       "same", overlap.is_whole));
	return array;
}

static json_t *encode_count(const struct row *row, uint64_t count)
{
	return row->is_read ? json_integer((json_int_t)count) : json_null();
}

static json_t *encode_row(const struct table *table, const struct row *row)
{
	AUTO_FREE char *output = row->trial ? escape_output(row->trial) : NULL;
	const struct outline *outline = &row->outline;
	json_t *json = json_pack("{ss ss ss?}", "name", row->name, "state",
				 task_state_name(row->draft.task.state), "commit",
				 row->is_read ? row->draft.tip : NULL);

	json_object_set_new(json, "files", encode_count(row, outline->files.len));
	json_object_set_new(json, "hunks", encode_count(row, outline->hunks.len));
	json_object_set_new(json, "added", encode_count(row, outline->added));
	json_object_set_new(json, "removed", encode_count(row, outline->removed));
	json_object_set_new(json, "findings",
			    row->is_read ? describe_findings_json(&outline->findings)
					 : json_null());
	json_object_set_new(json, "shared", encode_shared(table, row));
	activity_add_json(&row->activity, json);
	json_object_set_new(json, "exit_code",
			    row->trial ? json_integer(row->trial->exit_code) : json_null());
	json_object_set_new(json, "output", record_string(output));
	json_object_set_new(json, "error", record_string(row->error));
	return json;
}

static void print_json(const struct table *table)
{
	json_t *array = json_array();

	for (size_t i = 0; i < table->len; i++)
		json_array_append_new(array, encode_row(table, &table->rows[i]));
	output_json(array);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(table_free) struct table table = { 0 };
	size_t at_once;
	int result = 0;

	if (option_count(call, "jobs", JOBS_MAX, &at_once, err) < 0 || check_request(call, err) < 0)
		return COMMAND_MISUSED;
	if (check_names(call, err) < 0)
		return -1;
	read_rows(call, &table);
	if (call->guest_command.len > 0)
		result = try_rows(call, &table, at_once ?: jobs_default_at_once(), err);
	if (result != 0)
		return result < 0 ? -1 : 128 + result;
	if (option_given(call, "json"))
		print_json(&table);
	else
		print_table(&table);
	for (size_t i = 0; i < table.len; i++)
		if (table.rows[i].error)
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command compare_command = {
	.name = "compare",
	.operands = "TASK... [-- CMD...]",
	.summary = "Set tasks' drafts side by side, and run a command on each",
	.details = "CMD runs as with 'vmrun run --from TASK --rm', but with no agent and so\n"
		   "without its key, for at most " TRIAL_TIMEOUT
		   " unless a time-out is set. The options of\n"
		   "'run' below are for those VMs. A CMD that fails is a result, not an error.\n"
		   "Comparing does not count as reviewing.\n",
	.options =
		(const struct option[]){
			{ "jobs", "N", "Run this many VMs at a time (2 to 4, by your CPUs)", 'j' },
			OPTION_JSON,
			{ 0 },
		},
	.settings = SETTING_IN_RUN,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.takes_command = true,
	.run = run,
};
