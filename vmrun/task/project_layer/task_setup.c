#include "vmrun/task/project_layer/task_setup.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/task/project_layer/history.h"
#include "vmrun/task/project_layer/setup_commands.h"

#define INPUTS_NAMED_MAX 3
#define FLUSH_TIMEOUT_MS (5 * 60 * 1000)

static bool is_allowed(const struct net_rules *rules, const char *text)
{
	for (const struct net_rule *rule = rules->items; rule < rules->items + rules->len; rule++)
		if (rule->allows && str_eq(net_rule_text(rule).text, text))
			return true;
	return false;
}

char *task_setup_obstacle(const struct setup *setup, const struct task *task)
{
	AUTO(strv_free) struct strv options = { 0 };
	AUTO_FREE char *words = NULL;

	if (setup->environments.len > 0)
		return xstrdup("An environment is built only from what a local branch has.");
	for (size_t i = 0; i < setup->allow.len; i++)
		if (!is_allowed(&task->rules, setup->allow.items[i]))
			strv_push_owned(&options, xasprintf("--allow '%s'", setup->allow.items[i]));
	words = strv_join(&options, " ");
	return options.len > 0 ? xasprintf("To have it run in the task, add: %s", words) : NULL;
}

/* False in doubt. Appends the inputs that are known to differ. */
static bool layer_has_inputs(const struct task_setup *wanted, const struct seed *seed,
			     struct strv *unseen)
{
	const char *start = msg_get(&seed->request, "dirty") ?: msg_get(&seed->request, "head") ?: seed->base;
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	if (!wanted->commit)
		return false;
	if (str_eq(wanted->commit, start))
		return true;
	git_for_store(seed->project->bare_clone, &git);
	return history_diff_inputs(&git, "--name-only", wanted->commit, start,
				   strv_array(&wanted->setup->inputs), unseen, &ignored) == 0 &&
	       unseen->len == 0;
}

static int run_in_task(const struct setup *setup, const struct task *task, struct control *control,
		       struct err *err)
{
	AUTO(step_end) struct step_run run = { 0 };

	if (setup_commands_run(control, setup, &run, err) < 0) {
		step_show_output(&run);
		err_wrap(err, "setup failed");
		/* The other task's work must stay within reach, if only to mend what broke setup.
		 */
		if (!task->from)
			return -1;
		say("warning: %s", err->text);
	}
	return control_call_guest(control, &(struct msg){ .type = GUEST_AFTER_SETUP }, NULL,
				  FLUSH_TIMEOUT_MS, err);
}

int task_setup_catch_up(const struct task_setup *wanted, const struct task *task,
			const struct seed *seed, struct control *control, struct err *err)
{
	AUTO_FREE char *obstacle = task_setup_obstacle(wanted->setup, task);
	AUTO(strv_free) struct strv unseen = { 0 };
	AUTO_FREE char *names = NULL;

	if (wanted->setup->run.len == 0 || !seed->base || layer_has_inputs(wanted, seed, &unseen))
		return 0;
	if (!obstacle)
		return run_in_task(wanted->setup, task, control, err);
	names = unseen.len > 0 ? strv_join_some(&unseen, INPUTS_NAMED_MAX) : xstrdup("files");
	say("warning: %s has not seen this task's %s. %s",
	    wanted->setup->environments.len > 0 ? "the environment's build" : "setup", names,
	    obstacle);
	return 0;
}
