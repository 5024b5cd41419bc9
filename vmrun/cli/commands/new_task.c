#include "vmrun/cli/commands/new_task.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/home/home.h"
#include "vmrun/task/launch/away/away.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/launch/same_image.h"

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
	if (seed->from) {
		queue_refresh(&call->places, seed->from);
		return configure_from_task(&call->places, dir, checkout, task, err);
	}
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

static int choose_names(const struct invocation *call, size_t attempts, struct new_task *new,
			struct err *err)
{
	const char *given = option_value(call, "name");
	AUTO_FREE char *stem = given ? xstrdup(given) : configure_default_name(new->checkout.top);

	if (task_check_name(stem, err) < 0)
		return -1;
	if (attempts == 0)
		strv_push(&new->names, stem);
	for (size_t i = 0; i < attempts; i++) {
		strv_push_owned(&new->names, xasprintf("%s-%zu", stem, i + 1));
		if (task_check_name(new->names.items[i], err) < 0)
			return -1;
	}
	str_replace(&new->config.task.name, new->names.items[0]);
	return 0;
}

static int free_names(const struct places *places, const struct new_task *new, struct err *err)
{
	for (size_t i = 0; i < new->names.len; i++) {
		const char *name = new->names.items[i];

		if (!str_eq(name, new->seed.from ?: "") &&
		    (away_free_name(places, name, err) < 0 ||
		     removal_free_name(places->state, name, err) < 0))
			return -1;
		if (task_check_name_free(places->state, name, err) < 0)
			return -1;
	}
	return 0;
}

static int use_checkout(const struct invocation *call, struct new_task *new, struct err *err)
{
	const struct checkout *checkout = &new->checkout;
	struct config *config = &new->config;
	struct task *task = &config->task;

	task->repo = xstrdup(checkout->top);
	task->subfolder = find_subfolder(checkout, option_value(call, "repo") ?: ".");
	if (!task->from)
		project_for_checkout(call->places.state, checkout, &task->project);
	task->discard_at_end = option_given(call, "rm");
	if (launching_configure(call, config, err) < 0)
		return -1;
	for (size_t i = 1; i < config->machines.len; i++)
		if (same_image_check_on(&call->places, &config->settings, task,
					config->machines.items[i], err) < 0)
			return -1;
	return home_pack(&call->places, task, &config->preset.recipe, &config->home, err);
}

int new_task_prepare(const struct invocation *call, size_t attempts, struct new_task *out,
		     struct err *err)
{
	struct config *config = &out->config;
	struct task *task = &config->task;

	config->places = out->launch.places = &call->places;
	config->checkout = out->seed.checkout = &out->checkout;
	config->no_key = option_given(call, "no-key");
	config->attempts = attempts;
	out->launch.task = task;
	if (check_one_start(call, err) < 0 ||
	    launching_read_command(call, &config->command, err) < 0)
		return COMMAND_MISUSED;
	/* Building an image can take minutes, so all that can be refused comes before it. */
	if (choose_start(call, &out->checkout, task, &out->seed, err) < 0 ||
	    choose_names(call, attempts, out, err) < 0 || use_checkout(call, out, err) < 0 ||
	    free_names(&call->places, out, err) < 0 ||
	    network_access_prepare(&call->places, task, &config->preset, &out->launch.secrets,
				   err) < 0 ||
	    configure_host(config, err) < 0)
		return -1;
	return launch_use_config(&out->launch, config, &out->seed, err);
}

void new_task_free(struct new_task *new)
{
	strv_free(&new->names);
	seed_free(&new->seed);
	launch_free(&new->launch);
	config_free(&new->config);
	checkout_free(&new->checkout);
}
