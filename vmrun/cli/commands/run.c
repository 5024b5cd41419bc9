#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/environment/mention.h"
#include "vmrun/task/home/home.h"
#include "vmrun/task/launch/away/away.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/terminal/detach_key.h"

static int check_one_start(const struct invocation *call, struct err *err)
{
	const char *first = NULL;

	for (const char *const *name = ARGV("dirty", "base", "from"); *name; name++) {
		if (!option_given(call, *name))
			continue;
		if (first) {
			err_format(err, 0, "--%s and --%s each say where to start", first, *name);
			return err_hint(err, "Give only one of them.");
		}
		first = *name;
	}
	return 0;
}

static bool is_head(const struct checkout *checkout, const char *commit)
{
	AUTO_FREE char *head = NULL;
	struct err ignored;

	return checkout_resolve(checkout, NULL, &head, &ignored) == 0 && head &&
	       str_eq(head, commit);
}

/* Opens the checkout, sets the task's base, and puts what --from or --dirty adds into seed. */
static int choose_start(const struct invocation *call, struct checkout *checkout, struct task *task,
			struct seed *seed, struct err *err)
{
	const char *dir = option_value(call, "repo");
	const char *rev = option_value(call, "base");

	seed->from = option_value(call, "from");
	str_replace(&task->from, seed->from);
	if (seed->from)
		return configure_from_task(&call->places, dir, checkout, task, err);
	if (checkout_open(dir ?: ".", checkout, err) < 0 ||
	    checkout_resolve(checkout, rev, &task->base, err) < 0)
		return -1;
	if (option_given(call, "dirty"))
		seed->changes = SEED_TAKE_CHANGES;
	else if (!rev || is_head(checkout, task->base))
		seed->changes = SEED_MENTION_CHANGES;
	return 0;
}

/* Where dir is in the checkout. NULL if it is the top, or not in it. The caller frees it. */
static char *find_subfolder(const struct checkout *checkout, const char *dir)
{
	AUTO_FREE char *real = realpath(dir, NULL);
	const char *rest = real ? str_after(real, checkout->top) : NULL;

	return rest && rest[0] == '/' && !path_is_within(rest, "/.git") ? xstrdup(rest + 1) : NULL;
}

static int use_checkout(const struct invocation *call, const struct checkout *checkout,
			struct config *config, struct err *err)
{
	struct task *task = &config->task;

	task->repo = xstrdup(checkout->top);
	task->subfolder = find_subfolder(checkout, option_value(call, "repo") ?: ".");
	if (!task->from)
		project_for_checkout(call->places.state, checkout, &task->project);
	str_replace(&task->name, option_value(call, "name"));
	task->discard_at_end = option_given(call, "rm");
	if ((task->name && task_check_name(task->name, err) < 0) ||
	    launching_configure(call, config, err) < 0 ||
	    home_pack(&call->places, task, &config->preset.recipe, &config->home, err) < 0)
		return -1;
	if (!task->name)
		task->name = configure_default_name(checkout->top);
	if (!str_eq(task->name, task->from ?: "") &&
	    (away_free_name(&call->places, task->name, err) < 0 ||
	     removal_free_name(call->places.state, task->name, err) < 0))
		return -1;
	return task_check_name_free(call->places.state, task->name, err);
}

static int run_task(const struct invocation *call, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(config_free)
	struct config config = { .places = &call->places,
				 .checkout = &checkout,
				 .no_key = option_given(call, "no-key") };
	struct task *task = &config.task;
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT };
	AUTO(seed_free) struct seed seed = { .checkout = &checkout };

	if (check_one_start(call, err) < 0 ||
	    launching_read_command(call, &config.command, err) < 0)
		return COMMAND_MISUSED;
	/* Building an image can take minutes, so all that can be refused comes before it. */
	if (choose_start(call, &checkout, task, &seed, err) < 0 ||
	    use_checkout(call, &checkout, &config, err) < 0 ||
	    network_access_prepare(&call->places, task, &config.preset, &launch.secrets, err) < 0 ||
	    configure_host(&config, err) < 0 || launch_use_config(&launch, &config, &seed, err) < 0)
		return -1;
	launching_prepare(call, task, &launch);
	if (launch_new(&launch, &seed, err) < 0)
		return -1;
	timings_mark("start");
	if (!config.settings.environments.is_given)
		environment_mention(task);
	/* From here on the task's record keeps the image from being removed. */
	image_free(&config.image);
	return launching_follow(call, &launch, err);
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
