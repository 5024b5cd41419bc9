#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/output/output.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/summary.h"
#include "vmrun/state/store/shortage.h"

#define HEADINGS                                                                                   \
	"NAME", "STATE", "ACTIVITY", "AGE", "COMMITS", "WORK", "DISK", "BLOCKED", "REPO", "TITLE"
#define COLUMNS (ARRAY_LEN(ARGV(HEADINGS)) - 1)
#define BLOCKED_HOST_MAX 30

/* The host that was refused last, and how many others were. */
static char *blocked_text(const struct refusals *blocked)
{
	struct buf text = { 0 };
	const char *host;

	if (blocked->len == 0)
		return xstrdup("-");
	host = blocked->items[blocked->len - 1].host;
	buf_printf(&text, "%.*s%s", BLOCKED_HOST_MAX, host,
		   strlen(host) > BLOCKED_HOST_MAX ? "..." : "");
	if (blocked->len > 1)
		buf_printf(&text, " +%zu", blocked->len - 1);
	return buf_take(&text);
}

static void add_row(struct strv *cells, const struct summary *summary)
{
	const struct task *task = summary->task;
	uint64_t now_s = MAX((uint64_t)time(NULL), task->created_s);

	strv_push(cells, task->name);
	strv_push_owned(cells, summary_state(task));
	strv_push(cells, activity_state_name(summary->activity.state) ?: "-");
	strv_push(cells, units_duration((now_s - task->created_s) * 1000).text);
	strv_push_owned(cells, xasprintf("%" PRIu64, summary->work.commits));
	strv_push(cells, summary_work(summary));
	strv_push(cells, units_size(summary->disk_use_bytes).text);
	strv_push_owned(cells, blocked_text(&task->blocked));
	strv_push(cells, task->repo);
	strv_push(cells, summary->title ?: "-");
}

/* Returns the exit status. A damaged task is reported, and the others are still listed. */
static int read_tasks(const struct invocation *call, const struct strv *names, struct tasks *out)
{
	int status = EXIT_SUCCESS;
	struct err err;

	for (size_t i = 0; i < names->len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(call->places.state, names->items[i], &task, &err) < 0)
			status = err.code == ENOENT ? status : say_failure(&err, EXIT_FAILURE);
		else if (task.state != TASK_DISCARDED || option_given(call, "all"))
			tasks_push(out, &task);
	}
	return status;
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(tasks_free) struct tasks tasks = { 0 };
	AUTO(summaries_free) struct summaries listing = { 0 };
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();
	int status;

	if (task_list(call->places.state, &names, err) < 0)
		return -1;
	status = read_tasks(call, &names, &tasks);
	if (!summaries_read(&call->places, tasks.items, tasks.len, &listing))
		status = EXIT_FAILURE;
	strv_extend(&cells, ARGV(HEADINGS));
	for (size_t i = 0; i < listing.len; i++) {
		add_row(&cells, &listing.items[i]);
		json_array_append_new(array, summary_json(&listing.items[i]));
	}
	if (option_given(call, "json")) {
		output_json(take_ptr(&array));
		return status;
	}
	output_table(&cells, COLUMNS);
	fflush(stdout);
	for (size_t i = 0; i < listing.len; i++) {
		summary_warn_of_unsaved(listing.items[i].task);
		shortage_say(listing.items[i].task);
		prompts_say_waiting(listing.items[i].task->name, listing.items[i].messages_waiting,
				    task_is_live(listing.items[i].task));
	}
	return status;
}

const struct command ls_command = {
	.name = "ls",
	.summary = "List tasks",
	.details = "ACTIVITY is 'working', 'waiting' for you, 'done' or 'failed'.\n"
		   "WORK is 'unsaved' while some is only in the VM, then 'unfetched', then\n"
		   "'fetched' or 'picked'.\n"
		   "COMMITS counts saved work, with what was uncommitted as one.\n"
		   "BLOCKED is the host that was last refused; 'vmrun show' has them all.\n",
	.options = (const struct option[]){ { "all", NULL, "List discarded ones too", 'a' },
					    OPTION_JSON,
					    { 0 } },
	.run = run,
};
