#include "vmrun/task/agent/command.h"

#include "common/base/cleanup.h"
#include "vmrun/task/agent/prompt.h"

int agent_check_options(const struct invocation *call, struct err *err)
{
	int given = option_given(call, "prompt") + option_given(call, "prompt-file") +
		    (call->guest_command.len > 0);

	if (given <= 1)
		return 0;
	err_format(err, 0, "--prompt, --prompt-file and a command each say what to run");
	return err_hint(err, "Give only one of them.");
}

int agent_choose_command(const struct invocation *call, const struct preset *preset,
			 struct strv *command, struct err *err)
{
	const char *text = option_value(call, "prompt");
	const char *file = option_value(call, "prompt-file");
	AUTO_FREE char *prompt = NULL;

	strv_free(command);
	if (!preset->name && (text || file)) {
		err_format(err, 0, "a prompt needs an agent, and this task has none");
		return err_hint(err, "Start one with: vmrun run --agent NAME");
	}
	if (!preset->name || call->guest_command.len > 0) {
		strv_extend(command, strv_array(&call->guest_command));
		return 0;
	}
	if (text || file) {
		prompt = text ? prompt_from_text(text, err) : prompt_from_file(file, err);
		if (!prompt)
			return -1;
	}
	return preset_command(preset, prompt, command, err);
}
