#include "vmrun/task/gc/machines.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/text/escape.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/survey.h"
#include "vmrun/task/client/leave.h"

static int read_candidates(const char *state_dir, struct tasks *out, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (task_list(state_dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(state_dir, names.items[i], &task, &ignored) == 0 &&
		    leave_may_be_over(&task))
			tasks_push(out, &task);
	}
	return 0;
}

static void finish(const struct gc *gc, const struct task *task)
{
	AUTO(task_free) struct task after = { 0 };
	uint64_t bytes = dir_usage(task->dir);
	struct err err;

	if (!gc->dry_run)
		leave_if_over(gc->places, task->name);
	if (!task->launched &&
	    (gc->dry_run || task_read(gc->places->state, task->name, &after, &err) < 0))
		gc->report(gc->context, "task", task->name, bytes);
}

int gc_finish_away_tasks(const struct gc *gc, struct err *err)
{
	AUTO(tasks_free) struct tasks tasks = { 0 };

	if (read_candidates(gc->places->state, &tasks, err) < 0)
		return -1;
	survey_tasks(gc->places, tasks.items, tasks.len);
	for (const struct task *task = tasks.items; task < tasks.items + tasks.len; task++)
		if (!task->unreachable && leave_is_over(task))
			finish(gc, task);
	return 0;
}

static void report_removed(const struct gc *gc, const struct msg *answer)
{
	AUTO(strv_free) struct strv kinds = { 0 };
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv sizes = { 0 };

	msg_get_list(answer, "kind", &kinds);
	msg_get_list(answer, "name", &names);
	msg_get_list(answer, "bytes", &sizes);
	for (size_t i = 0; i < kinds.len && i < names.len && i < sizes.len; i++) {
		AUTO_FREE char *kind = escape_dup(kinds.items[i], ESCAPE_LINE);
		AUTO_FREE char *name = escape_dup(names.items[i], ESCAPE_LINE);

		gc->report(gc->context, kind, name, MAX(strtoll(sizes.items[i], NULL, 10), 0));
	}
}

static int ask(const struct gc *gc, const char *machine, struct msg *answer, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_GC };
	AUTO_FD int link = -1;

	msg_add_u64(&request, "dry_run", gc->dry_run);
	link = link_open(gc->places, machine, &request, err);
	if (link < 0 || errand_await(link, machine, answer, err) < 0)
		return -1;
	return link_expect_done(answer, machine, err);
}

int gc_run_on(const struct gc *gc, const char *machine, struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };
	int result = ask(gc, machine, &answer, err);

	link_release(gc->places, machine);
	if (result < 0)
		return -1;
	report_removed(gc, &answer);
	return msg_get_u64(&answer, "failures", 0) > 0;
}
