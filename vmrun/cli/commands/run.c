#include "common/base/cleanup.h"
#include "vmrun/cli/commands/attempts.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/environment/mention.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/terminal/detach_key.h"

static int run_task(const struct invocation *call, struct err *err)
{
	AUTO(new_task_free) struct new_task new = NEW_TASK_INIT;
	struct task *task = &new.config.task;
	size_t attempts;
	int result;

	if (attempts_read_count(call, &attempts, err) < 0)
		return COMMAND_MISUSED;
	result = new_task_prepare(call, attempts, &new, err);
	if (result < 0)
		return result;
	launching_prepare(call, task, &new.launch);
	if (attempts > 0)
		return attempts_run(call, &new, err);
	if (launch_new(&new.launch, &new.seed, err) < 0)
		return -1;
	timings_mark("start");
	if (!new.config.settings.environments.is_given)
		environment_mention(task);
	/* From here on the task's record keeps the image from being removed. */
	image_free(&new.config.image);
	return launching_follow(call, &new.launch, err);
}

static int run(const struct invocation *call, struct err *err)
{
	int status;

	if (option_given(call, "timings"))
		timings_begin();
	status = run_task(call, err);
	if (status != COMMAND_MISUSED)
		timings_report(status >= 0);
	return status;
}

static const struct option options[] = {
	{ "name", "NAME", "Call the task this, instead of after the checkout", 0 },
	{ "repo", "DIR", "Use the checkout around DIR, not the current folder", 0 },
	{ "base", "REV", "Start from this commit (HEAD)", 0 },
	{ "dirty", NULL, "Bring your uncommitted changes along, as they are", 0 },
	{ "from", "TASK", "Start from that task's latest work, on its image", 0 },
	OPTIONS_LAUNCH,
	{ "attempts", "N", "Start N tasks, NAME-1 to NAME-N, and wait for all", 0 },
	{ "no-key", NULL, "Give the agent no key, to sign in inside the VM", 0 },
	{ "rm", NULL, "Discard the task when it ends", 0 },
	{ "timings", NULL, "Say where the time went, phase by phase", 0 },
	{ 0 },
};

const struct command run_command = {
	.name = "run",
	.operands = "[-- CMD...]",
	.summary = "Boot a VM and run a command in a clone of your repository",
	.details =
		"CMD, or else the agent, or else a shell, runs as the user 'agent' in\n"
		"/home/agent/repo, on the branch 'work', in the subfolder that you are in.\n"
		"When it ends the VM powers off, and its disk stays until 'vmrun discard'.\n"
		"The exit status is CMD's, or 125 if vmrun itself fails.\n" DETACH_KEY_HELP "\n"
		"Settings come from ~/.config/vmrun/config.yaml, then the checkout's .vmrun.yaml\n"
		"(see 'vmrun trust'), then these options. Committed content cannot be hidden:\n"
		"the clone has all of the history.\n",
	.options = options,
	.settings = SETTING_IN_RUN,
	.takes_command = true,
	.passes_status_on = true,
	.run = run,
};
