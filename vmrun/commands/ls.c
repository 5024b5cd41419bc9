#include <inttypes.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/cli/output.h"
#include "vmrun/commands/commands.h"
#include "vmrun/report/summary.h"

#define HEADINGS "NAME", "STATE", "AGE", "COMMITS", "WORK", "DISK", "REPO"
#define COLUMNS (ARRAY_LEN(ARGV(HEADINGS)) - 1)

static void add_row(struct strv *cells, const struct summary *summary)
{
	const struct task *task = &summary->task;
	uint64_t now_s = MAX((uint64_t)time(NULL), task->created_s);

	strv_push(cells, task->name);
	strv_push_owned(cells, summary_state(summary));
	strv_push(cells, units_duration((now_s - task->created_s) * 1000).text);
	strv_push_owned(cells, xasprintf("%" PRIu64, summary->commits));
	strv_push(cells, summary_work(summary));
	strv_push(cells, units_size(summary->disk_use_bytes).text);
	strv_push(cells, task->repo);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();
	int status = EXIT_SUCCESS;

	if (task_list(call->places.state, &names, err) < 0)
		return -1;
	strv_extend(&cells, ARGV(HEADINGS));
	for (size_t i = 0; i < names.len; i++) {
		AUTO(summary_free) struct summary summary = { 0 };

		if (task_read(call->places.state, names.items[i], &summary.task, err) < 0) {
			/* One that went just now is no failure, and a damaged one hides no other.
			 */
			status = err->code == ENOENT ? status : say_failure(err, EXIT_FAILURE);
			continue;
		}
		if (summary.task.state == TASK_DISCARDED && !option_given(call, "all"))
			continue;
		if (summary_fill(&summary, err) < 0)
			say("%s", err->text);
		add_row(&cells, &summary);
		json_array_append_new(array, summary_json(&summary));
	}
	if (option_given(call, "json"))
		output_json(take_ptr(&array));
	else
		output_table(&cells, COLUMNS);
	return status;
}

const struct command ls_command = {
	.name = "ls",
	.summary = "List tasks",
	.options = (const struct option[]){ { "all", NULL, "List discarded ones too", 'a' },
					    OPTION_JSON,
					    { 0 } },
	.run = run,
};
