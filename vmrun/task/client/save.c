#include "vmrun/task/client/save.h"

#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/project/save_answer.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/client/collect.h"

#define SHORT_PATIENCE_MS 2000

void saving_say_waiting(const char *task)
{
	say("waiting for task %s to save its work, which may take up to %d minutes", task,
	    GUEST_SAVE_TIMEOUT_MS / 60000);
}

/* A short wait is named sooner, or it would be over first. */
static int await_answer(int stream, const char *task, int64_t deadline, struct err *err)
{
	bool is_short = clock_left_ms(deadline) <= SAVING_PATIENCE_MS;
	int64_t patience = clock_deadline(is_short ? SHORT_PATIENCE_MS : SAVING_PATIENCE_MS);

	if (clock_wait_fd(stream, POLLIN, MIN(patience, deadline)) == 0)
		return 0;
	if (is_short)
		say("waiting for task %s to save its work", task);
	else
		saving_say_waiting(task);
	if (clock_wait_fd(stream, POLLIN, deadline) == 0)
		return 0;
	err_format(err, ETIMEDOUT, "its newest save is still going on");
	return -1;
}

static int ask_to_save(int stream, const char *task, int64_t deadline, struct msg *answer,
		       struct err *err)
{
	if (channel_send(stream, &(struct msg){ .type = GUEST_SAVE }, err) < 0 ||
	    await_answer(stream, task, deadline, err) < 0 ||
	    channel_recv(stream, answer, SAVING_PATIENCE_MS, err) < 0)
		return -1;
	return msg_expect(answer, MSG_DONE, err);
}

int saving_request_on(struct control *control, struct task *task, int64_t deadline, struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int stream = control_open_guest(control, err);

	if (stream < 0)
		return -1;
	if (ask_to_save(stream, task->name, deadline, &answer, err) < 0)
		return control_explain(control, err);
	save_answer_left_behind(&answer, &task->left_behind);
	return save_answer_confirm(&task->project, task->name, &answer, err);
}

int saving_request(const struct places *places, const char *name, int64_t deadline, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, name, &task, err) < 0)
		return -1;
	if (control_connect(places, name, &control, err) < 0)
		return err->code == ESRCH ? 0 : -1;
	control.timeout_ms = MAX(clock_left_ms(deadline), SHORT_PATIENCE_MS);
	return saving_request_on(&control, &task, deadline, err);
}

bool saving_refresh(const struct places *places, struct task *task, int64_t deadline)
{
	struct collect_save save = { .deadline = deadline, .await = await_answer };
	struct err err;

	if (!task->machine && task_is_live(task)) {
		save.failed = saving_request(places, task->name, deadline, &save.err) < 0;
	} else if (collect_work(places, task, &save, &err) < 0) {
		say("warning: using the work of task %s that was brought here earlier, which may "
		    "be old: %s",
		    task->name, err.text);
		return true;
	}
	if (save.failed) {
		say("warning: using an earlier save of task %s: %s", task->name, save.err.text);
	} else if (task->unsaved && !task_is_live(task) && task->state != TASK_DISCARDED) {
		say("warning: task %s may have unsaved work on its disk, which is left out; "
		    "'vmrun rescue %s' saves it",
		    task->name, task->name);
	}
	return !save.failed || save.err.code != ETIMEDOUT;
}
