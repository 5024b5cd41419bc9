#include "vmrun/cli/commands/trial.h"

#include <stdio.h>
#include <sys/mman.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/new_task.h"
#include "vmrun/task/launch/follow.h"
#include "vmrun/task/launch/jobs.h"

struct batch {
	const struct invocation *call;
	struct trials *trials;
};

int trials_make(size_t len, struct trials *out, struct err *err)
{
	struct trial *items = mmap(NULL, len * sizeof(*items), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (items == MAP_FAILED)
		return err_sys(err, "cannot make room for the results");
	*out = (struct trials){ items, len };
	for (struct trial *trial = items; trial < items + len; trial++) {
		snprintf(trial->name, sizeof(trial->name), "compare-%08x%08x", arc4random(),
			 arc4random());
		trial->exit_code = NO_EXIT_CODE;
		err_format(&trial->err, 0, "the process that ran the command was killed");
	}
	return 0;
}

/*
 * The options of `run --from TASK --rm`. The agent that the settings name would bring its key, and
 * the task's image is on the task's machine. The user's own options can change both.
 */
static void list_options(const struct invocation *call, const struct trial *trial, struct strv *out)
{
	const struct task *task = &trial->draft->task;

	strv_extend(out, ARGV("from", task->name, "name", trial->name, "rm", ""));
	strv_extend(out, ARGV("agent", SETTING_NO_AGENT));
	strv_extend(out, ARGV("on", task->machine ?: SETTING_THIS_MACHINE));
	strv_extend(out, strv_array(&call->options));
}

/* It goes in the settings too, since another machine goes by those. */
static int limit_time(struct config *config, struct err *err)
{
	if (config->task.timeout_ms > 0)
		return 0;
	if (settings_add_option(&config->settings, "timeout", TRIAL_TIMEOUT, err) < 0)
		return -1;
	config->task.timeout_ms = settings_number(&config->settings, SETTING_TIMEOUT);
	return 0;
}

static void keep_output(struct trial *trial, const struct buf *bytes)
{
	size_t added = MIN(bytes->len, sizeof(trial->output));
	size_t kept = MIN(trial->output_len, sizeof(trial->output) - added);

	memmove(trial->output, trial->output + trial->output_len - kept, kept);
	memcpy(trial->output + kept, buf_str(bytes) + bytes->len - added, added);
	trial->output_len = kept + added;
}

/* A save that fails does not matter, since nothing of the task is to be kept. */
static int await_result(struct control *control, struct trial *trial, struct err *err)
{
	struct msg *msg = &control->ended;
	uint64_t exit_code;

	/* If this fails, the stream has closed, and the next read says so. */
	channel_send(control->fd, &(struct msg){ .type = SESSION_INPUT_END }, err);
	while (msg->type != CONTROL_ENDED) {
		if (channel_recv(control->fd, msg, NO_TIMEOUT, err) < 0)
			return control->away ? control_lost(control, err)
					     : err_wrap(err, "its VM is gone");
		if (msg->type == SESSION_STDOUT || msg->type == SESSION_STDERR)
			keep_output(trial, &msg->body);
	}
	if (msg_get(msg, "shortage"))
		say("%s", msg_get(msg, "shortage"));
	exit_code = msg_get_u64(msg, "exit_code", UINT64_MAX);
	if (exit_code > EXIT_CODE_MAX)
		return err_set(err, "its VM ended early: %s",
			       msg_get(msg, "error") ?: "it was stopped");
	return (int)exit_code;
}

static int try_draft(const struct invocation *call, struct trial *trial, struct err *err)
{
	AUTO(new_task_free) struct new_task new = NEW_TASK_INIT;
	AUTO(strv_free) struct strv options = { 0 };
	struct invocation run = *call;

	list_options(call, trial, &options);
	run.options = options;
	if (new_task_prepare(&run, 0, &new, err) < 0 || limit_time(&new.config, err) < 0)
		return -1;
	new.config.task.is_trial = true;
	/* The row describes this commit, though a running task may have saved again since. */
	new.seed.pinned = trial->draft->tip;
	if (launch_new(&new.launch, &new.seed, err) < 0)
		return -1;
	return await_result(&new.launch.control, trial, err);
}

/* --rm alone would keep what the command has changed, and the logs. */
static int clear_one(size_t index, void *context)
{
	const struct batch *batch = context;
	const char *name = batch->trials->items[index].name;
	struct err err;

	if (task_check_name_free(batch->call->places.state, name, &err) < 0 &&
	    commands_call(&discard_command, ARGV("--force", "--purge", name), &err) < 0)
		return say_failure(&err, EXIT_FAILURE);
	return EXIT_SUCCESS;
}

static int run_one(size_t index, void *context)
{
	const struct batch *batch = context;
	struct trial *trial = &batch->trials->items[index];

	if (trial->draft)
		trial->exit_code = try_draft(batch->call, trial, &trial->err);
	return clear_one(index, context);
}

int trials_run(const struct invocation *call, struct trials *trials, size_t at_once,
	       struct err *err)
{
	AUTO(signals_release) struct signals signals = SIGNALS_INIT;
	struct batch batch = { call, trials };
	struct jobs jobs = { trials->len, at_once, run_one, .context = &batch };
	struct err ignored;
	int result;

	if (signals_catch(&signals, false, err) < 0)
		return -1;
	result = jobs_run(&jobs, &signals, err);
	if (result != 0) {
		jobs.run = clear_one;
		jobs_run(&jobs, &signals, &ignored);
	}
	return result;
}

void trials_free(struct trials *trials)
{
	if (trials->items)
		munmap(trials->items, trials->len * sizeof(*trials->items));
}
