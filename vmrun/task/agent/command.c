#include "vmrun/task/agent/command.h"

#include "common/base/cleanup.h"
#include "vmrun/task/agent/prompt.h"

int command_choose(const struct command_choice *choice, const struct preset *preset,
		   struct strv *command, struct err *err)
{
	const char *text = choice->prompt;
	const char *file = choice->prompt_file;
	AUTO_FREE char *prompt = NULL;

	strv_free(command);
	if (!preset->name && (text || file)) {
		err_format(err, 0, "a prompt needs an agent, and this task has none");
		return err_hint(err, "Start one with: vmrun run --agent NAME");
	}
	if (choice->argv) {
		strv_extend(command, choice->argv);
		return 0;
	}
	if (!preset->name)
		return 0;
	if (text || file) {
		prompt = text ? prompt_from_text(text, err) : prompt_from_file(file, err);
		if (!prompt)
			return -1;
	}
	return preset_command(preset, prompt, command, err);
}
