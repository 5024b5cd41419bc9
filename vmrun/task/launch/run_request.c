#include "vmrun/task/launch/run_request.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/task/terminal/tty.h"

int run_request_check_env(const struct strv *env, struct err *err)
{
	for (size_t i = 0; i < env->len; i++) {
		const char *spec = env->items[i];

		if (!strchr(spec, '=') && !getenv(spec)) {
			err_set(err, "the task is to get your %s, which is not set", spec);
			return err_hint(err, "Export it, and try again.");
		}
	}
	return 0;
}

void run_request_add_variable(struct msg *request, const char *name, const char *value)
{
	AUTO_FREE char *both = name && value ? xasprintf("%s=%s", name, value) : NULL;

	if (both)
		msg_add(request, "env", both);
}

void run_request_describe(struct msg *request, const struct task *task, const struct strv *command,
			  bool terminal)
{
	const struct strv *env = &task->env;

	msg_add_list(request, "arg", strv_array(command));
	if (task->subfolder)
		msg_add(request, "subfolder", task->subfolder);
	run_request_add_variable(request, "VMRUN_TASK", task->name);
	if (terminal) {
		tty_add_size(request);
		run_request_add_variable(request, "TERM", getenv("TERM") ?: "xterm");
		run_request_add_variable(request, "COLORTERM", getenv("COLORTERM"));
	}
	for (size_t i = 0; i < env->len; i++)
		if (strchr(env->items[i], '='))
			msg_add(request, "env", env->items[i]);
}

void run_request_add_values(struct msg *request, const struct strv *env)
{
	for (size_t i = 0; i < env->len; i++)
		if (!strchr(env->items[i], '='))
			run_request_add_variable(request, env->items[i], getenv(env->items[i]));
}

void run_request_fill(struct msg *request, const struct task *task, const struct strv *command,
		      bool terminal)
{
	run_request_describe(request, task, command, terminal);
	run_request_add_values(request, &task->env);
}
