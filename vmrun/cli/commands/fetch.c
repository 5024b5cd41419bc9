#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/summary.h"
#include "vmrun/state/project/location.h"
#include "vmrun/state/work/tracking_refs.h"
#include "vmrun/task/client/collect.h"

#define SHORT_OID_LEN 12

struct fetch {
	const struct places *places;
	bool named; /* the user has named the tasks */
	struct checkout checkout;
	struct tasks tasks; /* sorted by project */
	struct ref_list changed;
	int status;
};

static void fetch_free(struct fetch *fetch)
{
	checkout_free(&fetch->checkout);
	tasks_free(&fetch->tasks);
	ref_list_free(&fetch->changed);
}

static int by_project_then_name(const void *a, const void *b)
{
	const struct task *left = a, *right = b;

	return strcmp(left->project.id, right->project.id) ?: strcmp(left->name, right->name);
}

static void read_tasks(struct fetch *fetch, const struct strv *names)
{
	struct err err;

	for (size_t i = 0; i < names->len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(fetch->places->state, names->items[i], &task, &err) < 0) {
			if (fetch->named || err.code != ENOENT)
				fetch->status = say_failure(&err, EXIT_FAILURE);
		} else if ((task.launched || task_is_away(&task)) && !task.purging) {
			tasks_push(&fetch->tasks, &task);
		}
	}
	if (fetch->tasks.len > 0)
		qsort(fetch->tasks.items, fetch->tasks.len, sizeof(struct task),
		      by_project_then_name);
}

/* If its repository is gone, a named task can be fetched into any checkout, to get its work out. */
static bool may_fetch_here(const struct fetch *fetch, const struct task *tasks, size_t len)
{
	AUTO(location_free) struct location location = { 0 };
	AUTO(strv_free) struct strv bases = { 0 };
	struct err ignored;

	for (size_t i = 0; i < len; i++)
		strv_extend(&bases, ARGV(tasks[i].base));
	return location_matches(&tasks->project, &fetch->checkout, &bases) ||
	       (fetch->named && location_read(&tasks->project, &location, &ignored) == 0 &&
		location.moved);
}

/* Fetches the tasks together. If that fails, bisects, so that one bad task blocks no other. */
/* NOLINTNEXTLINE(misc-no-recursion): len halves */
static void mirror(struct fetch *fetch, const struct task *tasks, size_t len)
{
	struct err err;

	if (tracking_refs_update(fetch->places->state, tasks, len, &fetch->checkout,
				 &fetch->changed, &err) == 0)
		return;
	if (len == 1) {
		err_prepend(&err, "cannot fetch %s", tasks->name);
		fetch->status = say_failure(&err, EXIT_FAILURE);
		return;
	}
	mirror(fetch, tasks, len / 2);
	mirror(fetch, tasks + len / 2, len - len / 2);
}

static bool lacks_work(const char *state_dir, const struct task *task)
{
	AUTO(work_free) struct work work = { 0 };
	struct err ignored;

	return work_read(state_dir, task, &work, &ignored) < 0 || work.is_behind;
}

/* Goes by what the task's machine has just said, so a task with no news costs no request. */
static void collect(struct fetch *fetch, struct task *task)
{
	struct err err;

	if (!task_is_away(task))
		return;
	if (task->unreachable)
		err_set(&err, "%s is unreachable", task->machine);
	else if (msg_get(&task->status, "missing") && task->launched && !task->leaving)
		err_set(&err, "%s no longer has it", task->machine);
	else if (!lacks_work(fetch->places->state, task) ||
		 collect_work(fetch->places, task, NULL, &err) == 0)
		return;
	err_prepend(&err, "cannot get the newest work of task %s", task->name);
	err_add_line(&err, "What was brought here earlier is fetched, and may be old.");
	fetch->status = say_failure(&err, EXIT_FAILURE);
}

/* Moves the tasks that have started to the front, and returns their number. */
static size_t keep_launched(struct task *tasks, size_t len)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		struct task task = tasks[i];

		if (task.launched) {
			tasks[i] = tasks[kept];
			tasks[kept++] = task;
		}
	}
	return kept;
}

static void fetch_project(struct fetch *fetch, struct task *tasks, size_t len)
{
	struct err err;

	if (may_fetch_here(fetch, tasks, len)) {
		summary_ask_guests(fetch->places, tasks, len);
		for (size_t i = 0; i < len; i++) {
			collect(fetch, &tasks[i]);
			summary_warn_of_unsaved(&tasks[i]);
		}
		len = keep_launched(tasks, len);
		if (len > 0)
			mirror(fetch, tasks, len);
		return;
	}
	for (size_t i = 0; fetch->named && i < len; i++) {
		err_format(&err, 0, "task %s belongs to another repository", tasks[i].name);
		err_add_line(&err, "Fetch it from within %s", tasks[i].repo);
		fetch->status = say_failure(&err, EXIT_FAILURE);
	}
}

static void fetch_all(struct fetch *fetch)
{
	struct task *tasks = fetch->tasks.items;

	for (size_t first = 0, end = 0; first < fetch->tasks.len; first = end) {
		while (end < fetch->tasks.len &&
		       str_eq(tasks[end].project.id, tasks[first].project.id))
			end++;
		fetch_project(fetch, tasks + first, end - first);
	}
}

static void print_changes(const struct fetch *fetch, bool json)
{
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();

	for (size_t i = 0; i < fetch->changed.len; i++) {
		const struct ref *ref = &fetch->changed.items[i];
		const char *commit = ref->oid[0] ? ref->oid : NULL;

		json_array_append_new(array, json_pack("{so ss?}", "ref", record_string(ref->name),
						       "commit", commit));
		strv_push_owned(&cells, xstrndup(commit ?: "deleted", SHORT_OID_LEN));
		strv_push(&cells, ref->name);
	}
	if (json)
		output_json(take_ptr(&array));
	else if (cells.len > 0)
		output_table(&cells, 2);
	else if (fetch->status == EXIT_SUCCESS)
		say("nothing new to fetch");
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(fetch_free)
	struct fetch fetch = { .places = &call->places, .named = call->operands.len > 0 };
	AUTO(strv_free) struct strv names = { 0 };

	strv_extend(&names, strv_array(&call->operands));
	if (checkout_open(".", &fetch.checkout, err) < 0 ||
	    (names.len == 0 && task_list(call->places.state, &names, err) < 0))
		return -1;
	read_tasks(&fetch, &names);
	fetch_all(&fetch);
	print_changes(&fetch, option_given(call, "json"));
	return fetch.status;
}

const struct command fetch_command = {
	.name = "fetch",
	.operands = "[TASK...]",
	.summary = "Bring tasks' branches into this checkout, as vmrun/TASK/*",
	.details = "With no TASK, all of this project's. Only objects and refs/remotes/vmrun/\n"
		   "change: no tag comes along, and no hook runs.\n",
	.options = (const struct option[]){ OPTION_JSON, { 0 } },
	.max_operands = ANY_NUMBER,
	.run = run,
};
