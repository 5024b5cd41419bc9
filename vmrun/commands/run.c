#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/commands/commands.h"
#include "vmrun/host/qemu.h"
#include "vmrun/launch/naming.h"
#include "vmrun/launch/settings.h"
#include "vmrun/launch/shares.h"
#include "vmrun/launch/start.h"

static int use_checkout(const struct invocation *call, const struct checkout *checkout,
			struct task *task, struct err *err)
{
	AUTO(strv_free) struct strv shares = { 0 };

	task->repo = xstrdup(checkout->top);
	project_for_checkout(call->places.state, checkout, &task->project);
	if (!task->name)
		task->name = naming_invent(checkout->top);
	strv_push(&shares, checkout->top);
	option_values(call, "share", &shares);
	for (size_t i = 0; i < shares.len; i++)
		if (shares_add(&task->shares, shares.items[i], err) < 0)
			return -1;
	return checkout_resolve(checkout, option_value(call, "base"), &task->base, err);
}

static int use_host(const struct invocation *call, struct task *task, struct err *err)
{
	AUTO(image_free) struct image image = { 0 };

	if (qemu_check(err) < 0 ||
	    settings_choose_accel(option_value(call, "accel") ?: "auto", task, err) < 0 ||
	    image_ensure(call->places.data, IMAGE_DEFAULT, &image, err) < 0)
		return -1;
	return settings_use_image(&image, task, err);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(task_free) struct task task = { 0 };
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT };

	if (settings_read(call, &task, err) < 0 ||
	    checkout_open(option_value(call, "repo") ?: ".", &checkout, err) < 0 ||
	    use_checkout(call, &checkout, &task, err) < 0 || use_host(call, &task, err) < 0)
		return -1;
	launch = start_prepare(call, &task);
	if (launch_new(&launch, &checkout, err) < 0)
		return -1;
	return start_carry_on(call, &launch, err);
}

static const struct option options[] = {
	{ "name", "NAME", "Call the task this, instead of after the checkout", 0 },
	{ "repo", "DIR", "Use the checkout around DIR, not the current folder", 0 },
	{ "base", "REV", "Start from this commit (HEAD)", 0 },
	{ "share", "[NAME=]DIR", "Show DIR, read-only, as /shares/NAME; can repeat", 0 },
	{ "env", "NAME[=VALUE]", "Set a variable, or pass on your own; can repeat", 0 },
	{ "cpus", "N", "Give the VM this many CPUs (2)", 0 },
	{ "memory", "SIZE", "Give it this much memory (2G)", 0 },
	{ "disk", "SIZE", "Let its disk grow to this size (32G)", 0 },
	{ "timeout", "DURATION", "Stop the command after this long, and exit 124", 0 },
	OPTION_ACCEL,
	OPTION_DETACH,
	{ "rm", NULL, "Discard the task when it ends", 0 },
	{ 0 },
};

const struct command run_command = {
	.name = "run",
	.operands = "[-- CMD...]",
	.summary = "Boot a VM and run a command in a clone of your repository",
	.details = "CMD, or a shell, runs as 'agent' in /home/agent/repo, on the branch 'work'.\n"
		   "When it ends the VM powers off, and its disk stays until 'vmrun discard'.\n"
		   "The exit status is CMD's, or 125 if vmrun itself fails.\n",
	.options = options,
	.takes_command = true,
	.passes_status_on = true,
	.run = run,
};
