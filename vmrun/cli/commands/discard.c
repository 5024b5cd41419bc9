#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/client/collect.h"
#include "vmrun/task/client/leave.h"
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

	control.is_watched = true;
	if (control_connect(&call->places, name, &control, err) < 0)
		return err->code == ESRCH ? 0 : -1;
	if (option_given(call, "force"))
		control.timeout_ms = FORCE_TIMEOUT_MS;
	if (follow_stop(&control, name, err) < 0)
		return option_given(call, "force") && err->code != LINK_UNREACHABLE
			       ? control_kill(&control, err)
			       : -1;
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
		/* That says nothing of whether the work can be saved. */
		if (err->code == LINK_UNREACHABLE || err->code == COLLECT_LOST)
			return -1;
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
	if (collect_work(&call->places, &task, NULL, err) < 0)
		return leave_was_done(&task, err) ? 0 : -1;
	if (prompts_check_delivered(&task, err) < 0)
		return -1;
	return option_given(call, "purge") ? removal_check(call->places.state, &task, err) : 0;
}

/* The task's machine keeps it until all that the user is to keep is here. */
static int bring_home(const struct invocation *call, struct task *task, int lock,
		      bool tried_to_save, struct err *err)
{
	const struct places *places = &call->places;
	bool force = option_given(call, "force");
	bool purge = option_given(call, "purge");

	if (force && purge)
		return leave_machine(places, task, LEAVE_ALL, err);
	if (collect_work(places, task, NULL, err) < 0)
		return leave_was_done(task, err) ? leave_record(places, task, err) : -1;
	if (save_first(call, task, lock, tried_to_save, err) < 0 ||
	    (!force && (purge ? removal_check(places->state, task, err)
			      : removal_check_readable(places->state, task, err)) < 0))
		return -1;
	follow_say_left_behind(task->name, task->left_behind);
	return leave_machine(places, task, force ? LEAVE_UNSAVED : LEAVE_NOTHING, err);
}

/* After a failure on the task's machine. Returns 0 if the user wants to go on without that. */
static int do_without_machine(const struct invocation *call, const char *name, struct err *err)
{
	bool is_gone = err->code == LINK_UNREACHABLE || err->code == COLLECT_LOST;

	if (option_given(call, "forget") && (is_gone || option_given(call, "force"))) {
		say("warning: forgetting task %s, and whatever of it was not brought here: %.*s",
		    name, (int)strcspn(err->text, "\n"), err->text);
		return 0;
	}
	if (!is_gone)
		return -1;
	return err_hint(err,
			"If the task is gone for good, keep what is here with: "
			"vmrun discard --forget %s",
			name);
}

static bool is_away(const struct invocation *call, const char *name)
{
	AUTO(task_free) struct task task = { 0 };
	struct err ignored;

	return task_read(call->places.state, name, &task, &ignored) == 0 && task_is_away(&task);
}

/* Does all that must come before the disk goes. */
static int prepare(const struct invocation *call, struct task *task, int lock, bool tried_to_save,
		   struct err *err)
{
	if (task_is_away(task)) {
		if (bring_home(call, task, lock, tried_to_save, err) == 0)
			return 0;
		return do_without_machine(call, task->name, err);
	}
	if (save_first(call, task, lock, tried_to_save, err) < 0)
		return -1;
	if (task->state != TASK_DISCARDED)
		follow_say_left_behind(task->name, task->left_behind);
	return 0;
}

static int discard(const struct invocation *call, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	bool force = option_given(call, "force");
	bool tried_to_save = false;
	AUTO_FD int lock = -1;
	bool ended =
		check_early(call, name, err) == 0 && end_vm(call, name, &tried_to_save, err) == 0;

	if (!ended && (!is_away(call, name) || do_without_machine(call, name, err) < 0))
		return -1;
	lock = task_own(call->places.state, name, OWNER_TIMEOUT_MS, &task, err);
	/* A task started with --rm may have been removed as it stopped. */
	if (lock < 0)
		return err->code == ENOENT ? 0 : -1;
	if ((ended && prepare(call, &task, lock, tried_to_save, err) < 0) ||
	    (task_is_away(&task) && leave_record(&call->places, &task, err) < 0))
		return -1;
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
	{ "forget", NULL, "Go on even if its machine is gone, or has lost it", 0 },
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
