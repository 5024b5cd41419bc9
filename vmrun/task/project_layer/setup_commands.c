#include "vmrun/task/project_layer/setup_commands.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

#define TITLE_MAX 60

static int run_script(struct control *control, struct step_run *run, const char *command,
		      const char *label, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO_FD int stream = -1;

	strv_extend(&argv, ARGV("/bin/sh", "-ec", "--", command));
	step_end(run);
	if (step_begin(run, label, err) < 0)
		return -1;
	stream = control_open_guest(control, err);
	if (stream < 0)
		return -1;
	if (step_run(run, stream, &(struct step){ .argv = argv, .in_clone = true }, err) == 0)
		return 0;
	return control_explain(control, err);
}

static int build_environment(struct control *control, const struct setup *setup, size_t index,
			     struct step_run *run, struct err *err)
{
	const char *title = setup->environments.items[index];
	AUTO_FREE char *label = xasprintf("building %s", title);

	if (run_script(control, run, setup->run.items[index], label, err) < 0)
		return err_wrap(err, "%s", title);
	return 0;
}

static int run_command(struct control *control, const struct setup *setup, size_t index,
		       struct step_run *run, struct err *err)
{
	const char *command = setup->run.items[index];
	size_t number = index + 1 - setup->environments.len;
	size_t count = setup->run.len - setup->environments.len;
	AUTO_FREE char *title = xstrndup(command, MIN(strcspn(command, "\n"), (size_t)TITLE_MAX));
	AUTO_FREE char *label = xasprintf("setup, %zu of %zu: %s", number, count, title);

	if (run_script(control, run, command, label, err) < 0)
		return err_wrap(err, "command %zu of %zu (%s)", number, count, title);
	return 0;
}

int setup_commands_run(struct control *control, const struct setup *setup, struct step_run *run,
		       struct err *err)
{
	for (size_t i = 0; i < setup->run.len; i++)
		if ((i < setup->environments.len ? build_environment
						 : run_command)(control, setup, i, run, err) < 0)
			return -1;
	return 0;
}
