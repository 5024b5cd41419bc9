#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/commands/commands.h"
#include "vmrun/launch/follow.h"
#include "vmrun/store/teardown.h"

/* For a launcher that is clearing away, or another discard. */
#define OWNER_TIMEOUT_MS 30000

static int discard(const struct invocation *call, const char *name, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = -1;

	if (control_connect(&call->places, name, &control, err) < 0
		    ? err->code != ESRCH
		    : follow_stop(&control, err) < 0)
		return -1;
	lock = task_own(call->places.state, name, OWNER_TIMEOUT_MS, &task, err);
	/* Stopping a task can be enough to remove it. */
	if (lock < 0)
		return err->code == ENOENT ? 0 : -1;
	if (option_given(call, "purge"))
		return teardown_purge(&task, err);
	return teardown_discard(&task, err);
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
	{ "force", NULL, "Go on even if the work cannot be saved", 0 },
	{ "purge", NULL, "Remove its branches and logs too, and free its name", 0 },
	{ 0 },
};

const struct command discard_command = {
	.name = "discard",
	.operands = "TASK...",
	.summary = "Save a task's work, then remove its VM and disk",
	.details =
		"Its branches can still be fetched. A task that changed nothing leaves nothing.\n",
	.options = options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
