#include "vmrun/cli/report/summary.h"

#include "common/base/alloc.h"
#include "common/os/dir.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/link/survey.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/shortage.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/client/control.h"

/* A guest that takes longer is taken to have unsaved work. */
#define ANSWER_TIMEOUT_MS 5000
/* Of what another machine says, so that a sum cannot overflow. */
#define DISK_USE_MAX (UINT64_MAX / 4)

struct question {
	int guest; /* where the answer will come, or -1 */
	int64_t deadline;
};

static struct question ask(const struct places *places, const struct task *task)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	struct err ignored;
	int guest = -1;

	control.timeout_ms = ANSWER_TIMEOUT_MS;
	if (task->state == TASK_RUNNING && !task->machine &&
	    control_connect(places, task->name, &control, &ignored) == 0)
		guest = control_open_guest(&control, &ignored);
	if (guest >= 0)
		channel_send(guest, &(struct msg){ .type = GUEST_CHECK }, &ignored);
	return (struct question){ guest, clock_deadline(ANSWER_TIMEOUT_MS) };
}

static void take_answer(struct question question, struct task *task)
{
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int guest = question.guest;
	struct err ignored;

	if (guest < 0 ||
	    channel_recv(guest, &answer, clock_left_ms(question.deadline), &ignored) < 0 ||
	    answer.type != MSG_DONE)
		return;
	task->unsaved = msg_get_u64(&answer, "unsaved", 1);
	str_replace(&task->save_error, msg_get(&answer, "error"));
	shortage_note(task, &answer);
}

void summary_ask_guests(const struct places *places, struct task *tasks, size_t len)
{
	AUTO_FREE struct question *questions = xcalloc(len, sizeof(*questions));

	for (size_t i = 0; i < len; i++)
		questions[i] = ask(places, &tasks[i]);
	survey_tasks(places, tasks, len);
	for (size_t i = 0; i < len; i++)
		take_answer(questions[i], &tasks[i]);
}

static int read_prompts(struct summary *summary, struct err *err)
{
	if (prompts_read(summary->task, &summary->prompts, err) < 0)
		return -1;
	summary->title = prompts_title(&summary->prompts);
	if (summary->task->state != TASK_DISCARDED)
		summary->messages_waiting = prompts_count_waiting(&summary->prompts);
	return 0;
}

bool summaries_read(const struct places *places, struct task *tasks, size_t len,
		    struct summaries *out)
{
	AUTO_FREE struct work **works = xcalloc(len + 1, sizeof(struct work *));
	bool all_read = true;
	struct err err;

	summary_ask_guests(places, tasks, len);
	*out = (struct summaries){ xcalloc(len, sizeof(*out->items)), len };
	for (size_t i = 0; i < len; i++) {
		AUTO_FREE char *objects = project_task_objects(&tasks[i].project, tasks[i].name);
		struct summary *summary = &out->items[i];

		summary->task = &tasks[i];
		activity_read(&tasks[i], &summary->activity);
		summary->disk_use_bytes =
			dir_usage(tasks[i].dir) + dir_usage(objects) +
			MIN(msg_get_u64(&tasks[i].status, "disk_use_bytes", 0), DISK_USE_MAX);
		works[i] = &summary->work;
		if (work_read(places->state, &tasks[i], works[i], &err) < 0 ||
		    read_prompts(summary, &err) < 0) {
			say("%s", err.text);
			all_read = false;
		}
	}
	work_find_fetched(works, len);
	return all_read;
}

void summaries_free(struct summaries *summaries)
{
	for (size_t i = 0; i < summaries->len; i++) {
		work_free(&summaries->items[i].work);
		prompts_free(&summaries->items[i].prompts);
		activity_free(&summaries->items[i].activity);
		free(summaries->items[i].title);
	}
	free(summaries->items);
}

void summary_warn_of_unsaved(const struct task *task)
{
	if (task->state == TASK_DISCARDED)
		return;
	if (task->save_error)
		say("warning: the last save of task %s failed, so some of its work is only on its "
		    "disk: %.*s",
		    task->name, (int)strcspn(task->save_error, "\n"), task->save_error);
	else if (task->unsaved && !task_is_live(task))
		say("warning: task %s ended before it had saved, so work may be only on its disk; "
		    "'vmrun rescue %s' saves it",
		    task->name, task->name);
}

static const char *state_name(const struct task *task)
{
	if (task->unreachable)
		return "unreachable";
	if (task->state == TASK_STARTING && task->queued_for)
		return "queued";
	if (task->state == TASK_STARTING && task->needs_key)
		return "waiting for a key";
	return task_state_name(task->state);
}

json_t *summary_json(const struct summary *summary)
{
	const struct task *task = summary->task;
	json_t *json = json_object();

	json_object_set_new(json, "name", json_string(task->name));
	json_object_set_new(json, "state", json_string(state_name(task)));
	json_object_set_new(json, "machine", record_string(task->machine));
	json_object_set_new(json, "queued_for",
			    record_string(task->state == TASK_STARTING ? task->queued_for : NULL));
	activity_add_json(&summary->activity, json);
	json_object_set_new(json, "title", record_string(summary->title));
	json_object_set_new(json, "messages_waiting",
			    json_integer((json_int_t)summary->messages_waiting));
	json_object_set_new(json, "exit_code", task_record_exit_code(task));
	json_object_set_new(json, "error", record_string(task->error));
	json_object_set_new(json, "out_of_memory", json_boolean(task->out_of_memory));
	json_object_set_new(json, "disk_full", json_boolean(task->disk_full));
	json_object_set_new(json, "repo", record_string(task->repo));
	json_object_set_new(json, "base", record_string(task->base));
	json_object_set_new(json, "accel", json_string(vm_accel_name(&task->vm)));
	json_object_set_new(json, "created", events_time(task->created_s));
	json_object_set_new(json, "ended", events_time(task->ended_s));
	json_object_set_new(json, "commits", json_integer((json_int_t)summary->work.commits));
	json_object_set_new(json, "unsaved", json_boolean(task->unsaved));
	json_object_set_new(json, "save_error", record_string(task->save_error));
	json_object_set_new(json, "left_behind", record_string(task->left_behind));
	json_object_set_new(json, "unfetched", json_boolean(work_is_unfetched(&summary->work)));
	json_object_set_new(json, "picked", json_boolean(summary->work.picked));
	json_object_set_new(json, "last_copy", json_boolean(work_is_last_copy(&summary->work)));
	json_object_set_new(json, "blocked", refusals_json(&task->blocked));
	json_object_set_new(json, "disk_use_bytes",
			    json_integer((json_int_t)summary->disk_use_bytes));
	return json;
}

char *summary_state(const struct task *task)
{
	if (task->state == TASK_EXITED && !task->unreachable)
		return xasprintf("exited (%d)", task->exit_code);
	return xstrdup(state_name(task));
}

const char *summary_work(const struct summary *summary)
{
	if (summary->task->unsaved)
		return "unsaved";
	if (work_is_unfetched(&summary->work))
		return "unfetched";
	if (summary->work.picked)
		return "picked";
	return summary->work.len > 0 ? "fetched" : "none";
}
