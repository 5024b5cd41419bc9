#include "vmrun/cli/complete/complete.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/cli/args/help.h"
#include "vmrun/cli/complete/candidates.h"

/* The words before the cursor, parsed leniently: they need not form a valid command line. */
struct line {
	struct invocation call;       /* call.command becomes the action, once an action is named */
	const struct option *pending; /* an option whose value is the next word */
	bool options_over;
};

static void line_free(struct line *line)
{
	invocation_free(&line->call);
}

/* Returns false if nothing after this word can be completed. */
static bool take_word(struct line *line, const char *word)
{
	const struct command *command = line->call.command;
	struct err ignored;

	if (line->pending) {
		line->pending = NULL;
	} else if (!line->options_over && str_eq(word, "--")) {
		line->options_over = true;
		return !command->takes_command;
	} else if (!line->options_over && word[0] == '-' && word[1]) {
		const struct option *option = command_find_option(command, word);

		line->pending = option && option->value ? option : NULL;
	} else if (command->actions) {
		line->call.command = command_find(command->actions, word, &ignored);
	} else {
		strv_push(&line->call.operands, word);
	}
	return line->call.command != NULL;
}

static void offer_commands(struct candidates *candidates, const struct command *const *commands)
{
	for (; *commands; commands++)
		candidates_add(candidates, (*commands)->name, (*commands)->summary);
}

static void offer_option(struct candidates *candidates, const struct option *option)
{
	AUTO_FREE char *word = xasprintf("--%s", option->name);

	candidates_add(candidates, word, option->help);
}

/* Offers the command's options or, after --NAME=, the values of that option. */
static void offer_options(struct candidates *candidates, const struct invocation *call)
{
	size_t name_len = strcspn(candidates->typed, "=");
	AUTO_FREE char *name = xstrndup(candidates->typed, name_len);
	const struct option *option = command_find_option(call->command, name);

	if (candidates->typed[name_len] && option && option->value) {
		candidates->prefix_len = (int)name_len + 1;
		candidates_add_for(candidates, option->value);
		return;
	}
	FOR_EACH_OPTION(option, call->command)
		offer_option(candidates, option);
	offer_option(candidates, &help_option);
}

/* The last operand in the usage line also serves for all later operands. */
static void offer_operand(struct candidates *candidates, const struct invocation *call)
{
	const struct command *command = call->command;
	AUTO(strv_free) struct strv usage = { 0 };
	const char *operand = NULL;

	if (call->operands.len >= command->max_operands)
		return;
	strv_split(&usage, command->operands, strlen(command->operands), ' ');
	for (size_t i = 0, passed = 0; i < usage.len && passed <= call->operands.len; i++) {
		if (strstr(usage.items[i], "--"))
			continue;
		operand = usage.items[i];
		passed++;
	}
	candidates_add_for(candidates, operand ?: "");
}

static void offer_after(struct candidates *candidates, const struct line *line)
{
	if (line->pending)
		candidates_add_for(candidates, line->pending->value);
	else if (!line->options_over && candidates->typed[0] == '-')
		offer_options(candidates, &line->call);
	else if (line->call.command->actions)
		offer_commands(candidates, line->call.command->actions);
	else
		offer_operand(candidates, &line->call);
}

void complete_print(FILE *out, const struct command *const *commands, const char *const *words)
{
	AUTO(line_free) struct line line = { 0 };
	struct candidates candidates = { .out = out, .typed = "", .call = &line.call };
	struct err ignored;
	size_t count = 0;

	for (; words[count]; count++)
		candidates.typed = words[count];
	if (count <= 1 || (count == 2 && str_eq(words[0], "help"))) {
		offer_commands(&candidates, commands);
		return;
	}
	line.call.command = command_find(commands, words[0], &ignored);
	if (!line.call.command || places_find(&line.call.places, &ignored) < 0)
		return;
	for (size_t i = 1; i < count - 1; i++)
		if (!take_word(&line, words[i]))
			return;
	offer_after(&candidates, &line);
}
