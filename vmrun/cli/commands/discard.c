#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/launch/follow.h"
#include "vmrun/task/launch/launch.h"

/* How long to wait for a launch that is cleaning up, or another discard, to release the task. */
#define OWNER_TIMEOUT_MS 60000
/* How long --force waits for the VM's last save before it kills the VM. */
#define FORCE_TIMEOUT_MS 60000

/* Sets *tried_to_save if the VM tried its last save, and failed. */
static int end_vm(const struct invocation *call, const char *name, bool *tried_to_save,
		  struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (control_connect(&call->places, name, &control, err) < 0)
		return err->code == ESRCH ? 0 : -1;
	if (option_given(call, "force"))
		control.timeout_ms = FORCE_TIMEOUT_MS;
	if (follow_stop(&control, name, err) < 0)
		return option_given(call, "force") ? control_kill(&control, err) : -1;
	if (msg_get_u64(&control.ended, "discarded", 0))
		follow_say_left_behind(name, msg_get(&control.ended, "left_behind"));
	*tried_to_save = msg_get(&control.ended, "save_error") && !msg_get(&control.ended, "error");
	return 0;
}

static int save_first(const struct invocation *call, struct task *task, int lock,
		      bool tried_to_save, struct err *err)
{
	bool force = option_given(call, "force");

	if (!task->unsaved || task->state == TASK_DISCARDED ||
	    (force && option_given(call, "purge")))
		return 0;
	if (tried_to_save) {
		err_set(err, "%s", task->save_error ?: "the reason was not recorded");
	} else {
		say("saving the work on the disk of task %s first", task->name);
		if (launch_rescue(&call->places, task, lock, err) == 0)
			return 0;
	}
	if (!force)
		return follow_save_failed(task->name, err->text, err);
	say("discarding task %s with work that could not be saved: %s", task->name, err->text);
	return 0;
}

/* Refuses before the VM is stopped, if it would be refused afterwards. */
static int check_early(const struct invocation *call, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (option_given(call, "force") || task_read(call->places.state, name, &task, err) < 0 ||
	    !task_is_live(&task))
		return 0;
	if (prompts_check_delivered(&task, err) < 0)
		return -1;
	return option_given(call, "purge") ? removal_check(call->places.state, &task, err) : 0;
}

static int discard(const struct invocation *call, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	bool force = option_given(call, "force");
	bool tried_to_save = false;
	AUTO_FD int lock = -1;

	if (check_early(call, name, err) < 0 || end_vm(call, name, &tried_to_save, err) < 0)
		return -1;
	lock = task_own(call->places.state, name, OWNER_TIMEOUT_MS, &task, err);
	/* A task started with --rm may have been removed as it stopped. */
	if (lock < 0)
		return err->code == ENOENT ? 0 : -1;
	if (save_first(call, &task, lock, tried_to_save, err) < 0)
		return -1;
	if (task.state != TASK_DISCARDED)
		follow_say_left_behind(name, task.left_behind);
	if (option_given(call, "purge"))
		return removal_purge(call->places.state, &task, force, err);
	return removal_discard(call->places.state, &task, force, err);
}

static int run(const struct invocation *call, struct err *err)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < call->operands.len; i++)
		if (discard(call, call->operands.items[i], err) < 0)
			status = say_failure(err, EXIT_FAILURE);
	return status;
}

static const struct option options[] = {
	{ "force", NULL, "Go on even if work would be lost", 0 },
	{ "purge", NULL, "Remove its branches and logs too, and free its name", 0 },
	{ 0 },
};

const struct command discard_command = {
	.name = "discard",
	.operands = "TASK...",
	.summary = "Save a task's work, then remove its VM and disk",
	.details =
		"Its branches can still be fetched. A task that changed nothing leaves nothing.\n"
		"--purge refuses while the task has work that exists nowhere else.\n",
	.options = options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
