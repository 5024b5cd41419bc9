#include "vmrun/cli/commands/launching.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/launch/follow.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/notify/notify.h"
#include "vmrun/task/pool/pool.h"
#include "vmrun/task/terminal/tty.h"

int launching_read_command(const struct invocation *call, struct command_choice *command,
			   struct err *err)
{
	*command = (struct command_choice){
		.argv = call->guest_command.len > 0 ? strv_array(&call->guest_command) : NULL,
		.prompt = option_value(call, "prompt"),
		.prompt_file = option_value(call, "prompt-file"),
	};
	if (!!command->argv + !!command->prompt + !!command->prompt_file <= 1)
		return 0;
	err_format(err, 0, "--prompt, --prompt-file and a command each say what to run");
	return err_hint(err, "Give only one of them.");
}

int launching_add_options(const struct invocation *call, struct settings *settings, struct err *err)
{
	const struct strv *options = &call->options;

	for (size_t i = 0; i + 1 < options->len; i += 2)
		if (settings_add_option(settings, options->items[i], options->items[i + 1], err) <
		    0)
			return -1;
	return 0;
}

static int choose_machine(struct config *config, struct err *err)
{
	const struct settings *settings = &config->settings;
	const char *name = settings_text(settings, SETTING_ON);
	const struct machine *known = machines_find(&settings->machines, name);

	if (str_eq(name, SETTING_THIS_MACHINE))
		return 0;
	if (pool_place(config->places, &settings->machines, name,
		       settings_number(settings, SETTING_MEMORY), config->attempts ?: 1,
		       &config->machines, err) < 0)
		return -1;
	str_replace(&config->task.machine, config->machines.items[0]);
	if (known && known->is_slurm) {
		config->task.is_job = true;
		config->task.job_time_ms = known->job_time_ms;
		strv_extend(&config->task.job_options, strv_array(&known->job_options));
	}
	return 0;
}

int launching_configure(const struct invocation *call, struct config *config, struct err *err)
{
	if (settings_load(&config->settings, config->places, config->task.repo, err) < 0 ||
	    launching_add_options(call, &config->settings, err) < 0 ||
	    ((call->command->settings & SETTING_IN_RUN) && choose_machine(config, err) < 0))
		return -1;
	return configure_task(config, err);
}

int launching_adjust_limits(const struct invocation *call, struct task *task, struct err *err)
{
	AUTO(strv_free) struct strv limits = { 0 };

	option_values(call, "limit", &limits);
	for (size_t i = 0; i < limits.len; i++)
		if (limits_set(&task->vm.limits, limits.items[i], err) < 0)
			return err_wrap(err, "--limit");
	return limits.len > 0 ? task_record_write(task, err) : 0;
}

static bool wants_terminal(const struct invocation *call, const struct task *task)
{
	if (!option_given(call, "detach"))
		return tty_is_interactive();
	/*
	 * Without a terminal, a shell or an agent would end before anyone could attach. For other
	 * commands ask about stdin, since stdout only gets the name, perhaps for a script.
	 */
	return task->command.len == 0 || task->is_interactive || tty_has_input();
}

void launching_prepare(const struct invocation *call, struct task *task, struct launch *launch)
{
	if (isatty(STDERR_FILENO))
		say("starting task %s", task->name);
	launch->places = &call->places;
	launch->task = task;
	launch->terminal = wants_terminal(call, task);
	launch->is_detached = option_given(call, "detach");
}

/* A command of the user's own can do without the preset, but for the secrets that it defines. */
static int read_preset(const struct invocation *call, const struct task *task, struct preset *out,
		       struct err *err)
{
	if (!task->agent || preset_read(&call->places, task->agent, out, err) == 0)
		return 0;
	preset_free(out);
	return call->guest_command.len > 0 && task->secrets.len == 0 ? 0 : -1;
}

int launching_prepare_again(const struct invocation *call, const struct command_choice *choice,
			    struct preset *preset, struct task *task, struct launch *launch,
			    struct err *err)
{
	static const struct msg every_boot = { .type = GUEST_USER_DATA };

	/* Running the first command or prompt again could redo or undo its work, so we never do. */
	if (read_preset(call, task, preset, err) < 0 ||
	    preset_choose_command(choice, preset, task, err) < 0 ||
	    network_access_prepare(&call->places, task, preset, &launch->secrets, err) < 0)
		return -1;
	task->discard_at_end = false;
	/* Another machine has its own copies. */
	if (!task->machine)
		shares_drop_missing(&task->shares);
	launch->user_data = task->has_user_data ? &every_boot : NULL;
	preset_add_boot_files(preset, &launch->caller.setup);
	launching_prepare(call, task, launch);
	return 0;
}

int launching_follow(const struct invocation *call, struct launch *launch, struct err *err)
{
	bool shown_all = false;
	struct err removal;
	int status;

	notify_start(&call->places, launch->task);
	if (launch->task->is_job &&
	    (launch->is_detached ? queue_leave(launch, err) : queue_join(launch, err)) < 0)
		return -1;
	if (launch->is_detached) {
		puts(launch->task->name);
		return 0;
	}
	status = follow_session(&launch->control, launch->task->name,
				launch->terminal ? SESSION_ON_TERMINAL : SESSION_ON_PIPES,
				&shown_all, err);
	if (msg_get_u64(&launch->control.ended, "discarded", 0) &&
	    removal_finish(call->places.state, launch->task->name,
			   RESULT_STATUS | (shown_all ? RESULT_OUTPUT : 0), &removal) < 0)
		say("warning: %s", removal.text);
	return status;
}
