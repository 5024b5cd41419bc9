#include "vmrun/vm/supervisor/outcome.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/result.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/traffic_log.h"

/* Returns 1 if the task is discarded, 0 if it stays, or -1. */
static int close_record(struct supervisor *sup, enum end_reason reason, struct err *err)
{
	static const enum task_state states[] = {
		[END_EXITED] = TASK_EXITED,     [END_STOPPED] = TASK_STOPPED,
		[END_TIMED_OUT] = TASK_STOPPED, [END_ABANDONED] = TASK_STOPPED,
		[END_FAILED] = TASK_CRASHED,
	};
	struct task *task = &sup->task;

	task->state = states[reason];
	task->exit_code = reason == END_TIMED_OUT ? EXIT_TIMED_OUT : task->exit_code;
	task->ended_s = time(NULL);
	task->supervisor_pid = task->qemu_pid = 0;

	/* A launcher that is still there clears a failed launch away itself, once it is done. */
	if (reason == END_ABANDONED && !task->launched)
		return teardown_purge(task, err) < 0 ? -1 : 1;
	/* Whoever shows the result to the user removes the rest, if nothing in it is wanted. */
	if (outcome_will_discard(sup, reason))
		result_hold(task);
	if (task_record_write(task, err) < 0)
		return -1;
	events_write_end(sup->event_log.fd, task);
	if (!outcome_will_discard(sup, reason))
		return 0;
	return teardown_discard(task, err) < 0 ? -1 : 1;
}

bool outcome_will_discard(const struct supervisor *sup, enum end_reason reason)
{
	const struct task *task = &sup->task;

	/* Before the launch is over, the launcher may still be adding to what we would remove. */
	return task->discard_at_end && task->launched && !task->unsaved && reason != END_FAILED;
}

void outcome_settle(struct supervisor *sup, enum end_reason reason)
{
	AUTO(msg_free) struct msg farewell = { .type = CONTROL_ENDED };
	struct task *task = &sup->task;
	int discarded = 0;
	struct err err;

	msg_add_u64(&farewell, "pid", task->supervisor_pid);
	traffic_log_flush(sup);
	if (teardown_tidy(task, &err) < 0)
		say("%s", err.text);
	if (!sup->rescuing)
		discarded = close_record(sup, reason, &err);
	if (discarded < 0 && !task->error)
		task->error = xstrdup(err.text);
	close(SUPERVISOR_LOCK_FD);

	msg_add_u64(&farewell, "timed_out", reason == END_TIMED_OUT);
	msg_add_u64(&farewell, "discarded", discarded > 0);
	if (task->exit_code != NO_EXIT_CODE)
		msg_add_u64(&farewell, "exit_code", task->exit_code);
	if (task->error)
		msg_add(&farewell, "error", task->error);
	if (task->save_error)
		msg_add(&farewell, "save_error", task->save_error);
	if (task->left_behind)
		msg_add(&farewell, "left_behind", task->left_behind);
	clients_dismiss(sup, &farewell);
}
