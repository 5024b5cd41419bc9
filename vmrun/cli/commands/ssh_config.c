#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/ssh/match.h"
#include "vmrun/task/ssh/proxy.h"
#include "vmrun/task/ssh/settings.h"

/* An editor may start ssh without the PATH and the folders that the user's shell sets. */
static int describe_self(struct strv *words, struct err *err)
{
	char *program = realpath("/proc/self/exe", NULL);

	if (!program)
		return err_sys(err, "cannot find this program");
	for (const char *const *name = ARGV("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME");
	     *name; name++) {
		const char *folder = getenv(*name);

		if (folder && words->len == 0)
			strv_push(words, "env");
		if (folder)
			strv_push_owned(words, xasprintf("%s=%s", *name, folder));
	}
	strv_push_owned(words, program);
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.len > 0 ? call->operands.items[0] : NULL;
	AUTO(task_free) struct task task = { 0 };
	AUTO(strv_free) struct strv self = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (option_given(call, "connect"))
		return ssh_proxy_run(&call->places, option_value(call, "connect"), err);
	if (option_given(call, "match"))
		return ssh_match_run(err);
	if ((name && task_read(call->places.state, name, &task, err) < 0) ||
	    describe_self(&self, err) < 0 || ssh_settings_write(name, &self, &text, err) < 0)
		return -1;
	fputs(text.data, stdout);
	return 0;
}

static const struct option options[] = {
	{ "connect", "NAME", "For ssh: check its settings, and join it to the task", 0 },
	{ "match", NULL, "For ssh: check it, and succeed to clear its forwards", 0 },
	{ 0 },
};

const struct command ssh_config_command = {
	.name = "ssh-config",
	.operands = "[TASK]",
	.summary = "Print the settings that lead ssh, scp and editors into tasks",
	.details = "Put them first in ~/.ssh/config. A running task is then the host TASK.vmrun.\n"
		   "With no TASK they serve every task, later ones too.\n"
		   "A connection is refused if ssh would forward your agent, display or ports.\n"
		   "An editor that trusts its remote side gives the guest a way back.\n",
	.options = options,
	.max_operands = 1,
	.wants_live_task = true,
	.run = run,
};
