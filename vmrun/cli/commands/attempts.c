#include "vmrun/cli/commands/attempts.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "images/recipe/variables.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/environment/mention.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/launch/jobs.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/notify/notify.h"

struct attempts {
	struct new_task *new;
	struct signals signals;
	size_t first;        /* of those that are being launched */
	char *start;         /* the commit that the first attempt started at */
	struct strv started; /* names, with those whose launch was cut short and may have */
};

static void attempts_free(struct attempts *attempts)
{
	signals_release(&attempts->signals);
	free(attempts->start);
	strv_free(&attempts->started);
}

int attempts_read_count(const struct invocation *call, size_t *count, struct err *err)
{
	if (option_count(call, "attempts", ATTEMPTS_MAX, count, err) < 0)
		return -1;
	if (*count == 0 || call->guest_command.len > 0 || option_given(call, "prompt") ||
	    option_given(call, "prompt-file") || option_given(call, "detach"))
		return 0;
	err_set(err, "several attempts cannot share your terminal");
	return err_hint(err, "Give a prompt or a command, or add -d and attach to each.");
}

/* A job, so it changes only its own copy of the task. */
static int launch_one(size_t offset, void *context)
{
	const struct attempts *attempts = context;
	struct new_task *new = attempts->new;
	struct task *task = &new->config.task;
	size_t index = attempts->first + offset;
	AUTO_FREE char *variable = xasprintf("VMRUN_ATTEMPT=%zu", index + 1);
	struct err err;

	str_replace(&task->name, new->names.items[index]);
	if (task->machine)
		str_replace(&task->machine, new->config.machines.items[index]);
	variables_set(&task->env, variable);
	new->seed.task = task->name;
	if (index > 0 && isatty(STDERR_FILENO))
		say("starting task %s", task->name);
	if (launch_new(&new->launch, &new->seed, &err) < 0)
		return say_failure(&err, EXIT_VMRUN_FAILED);
	notify_start(new->launch.places, task);
	if (queue_leave(&new->launch, &err) < 0)
		say("warning: %s", err.text);
	return EXIT_SUCCESS;
}

/* Returns as jobs_run() does. */
static int launch_some(struct attempts *attempts, size_t first, size_t count, struct err *err)
{
	struct jobs jobs = { count, jobs_default_at_once(), launch_one, .context = attempts };
	int result;

	attempts->first = first;
	result = jobs_run(&jobs, &attempts->signals, err);
	for (size_t i = 0; i < count; i++)
		if (jobs.statuses[i] == EXIT_SUCCESS ||
		    (result != 0 && jobs.statuses[i] == 128 + SIGKILL))
			strv_push(&attempts->started, attempts->new->names.items[first + i]);
	return result;
}

/*
 * The first goes alone. It takes the uncommitted changes for all, and a fault that all would have
 * is met only once.
 */
static int launch_all(struct attempts *attempts, struct err *err)
{
	struct new_task *new = attempts->new;
	int result = launch_some(attempts, 0, 1, err);

	if (result != 0 || attempts->started.len == 0)
		return result;
	if (seed_read_start(new->seed.project, new->names.items[0], &attempts->start, err) < 0)
		return -1;
	new->seed.twin = new->names.items[0];
	new->seed.pinned = attempts->start;
	return launch_some(attempts, 1, new->names.len - 1, err);
}

static int await_one(size_t index, void *context)
{
	const struct attempts *attempts = context;
	const char *name = attempts->started.items[index];
	struct err err;
	int status = commands_call(&wait_command, ARGV(name), &err);

	if (status < 0)
		return say_failure(&err, EXIT_VMRUN_FAILED);
	if (status != EXIT_SUCCESS)
		say("task %s has failed with status %d; see: vmrun logs %s", name, status, name);
	else if (isatty(STDERR_FILENO))
		say("task %s is done", name);
	return status;
}

static int stop_one(size_t index, void *context)
{
	const struct attempts *attempts = context;
	const char *name = attempts->started.items[index];
	AUTO(task_free) struct task task = { 0 };
	struct err err;

	/* A launch that was cut short takes its own task away. */
	if (task_read(attempts->new->launch.places->state, name, &task, &err) < 0 ||
	    !task_is_live(&task))
		return EXIT_SUCCESS;
	if (commands_call(&stop_command, ARGV(name), &err) < 0 && err.code != ENOENT)
		return say_failure(&err, EXIT_FAILURE);
	return EXIT_SUCCESS;
}

/* As for a single task, a closed window leaves them running. Returns the exit status, or -1. */
static int leave_on_signal(struct attempts *attempts, int number, struct err *err)
{
	struct jobs jobs = { attempts->started.len, JOBS_MAX, stop_one, .context = attempts };

	if (number == SIGHUP)
		return 128 + number;
	say("stopping the attempts, which keep their work");
	return jobs_run(&jobs, &attempts->signals, err) < 0 ? -1 : 128 + number;
}

/* Returns the status of the first that has failed, 0 if none has, or -1. */
static int await_all(struct attempts *attempts, struct err *err)
{
	struct jobs jobs = { attempts->started.len, JOBS_MAX, await_one, .context = attempts };
	AUTO_FREE char *names = strv_join(&attempts->started, " ");
	int result = jobs_run(&jobs, &attempts->signals, err);

	if (result != 0)
		return result < 0 ? -1 : leave_on_signal(attempts, result, err);
	if (isatty(STDERR_FILENO) && !attempts->new->config.task.discard_at_end)
		say("Next: vmrun compare %s", names);
	for (size_t i = 0; i < jobs.count; i++)
		if (jobs.statuses[i] != EXIT_SUCCESS)
			return jobs.statuses[i];
	return EXIT_SUCCESS;
}

int attempts_run(const struct invocation *call, struct new_task *new, struct err *err)
{
	AUTO(attempts_free) struct attempts attempts = { new, .signals = SIGNALS_INIT };
	bool detach = option_given(call, "detach");
	int result;

	new->launch.terminal &= detach;
	new->launch.is_detached = true;
	if (signals_catch(&attempts.signals, false, err) < 0)
		return -1;
	result = launch_all(&attempts, err);
	if (result > 0)
		return leave_on_signal(&attempts, result, err);
	if (result < 0)
		say("%s", err->text);
	if (attempts.started.len == 0)
		return EXIT_VMRUN_FAILED;
	timings_mark("start");
	for (size_t i = 0; i < attempts.started.len; i++)
		puts(attempts.started.items[i]);
	fflush(stdout);
	if (!new->config.settings.environments.is_given)
		environment_mention(&new->config.task);
	/* From here on the tasks' records keep the image from being removed. */
	image_free(&new->config.image);
	result = detach ? EXIT_SUCCESS : await_all(&attempts, err);
	if (result >= 0 && attempts.started.len < new->names.len)
		return err_set(err, "only %zu of the %zu attempts started", attempts.started.len,
			       new->names.len);
	return result;
}
