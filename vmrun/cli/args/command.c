#include "vmrun/cli/args/command.h"

#include <assert.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/suggest.h"
#include "common/text/units.h"
#include "vmrun/task/settings/keys.h"

#define HELP_MAX 80

const struct option help_option = { "help", NULL, "Show this help", 'h' };

const struct command *command_find(const struct command *const *commands, const char *name,
				   struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	for (; *commands; commands++) {
		if (str_eq((*commands)->name, name))
			return *commands;
		strv_push(&names, (*commands)->name);
	}
	near = suggest(name, strv_array(&names));
	if (near)
		err_format(err, 0, "there is no command '%s'. Did you mean '%s'?", name, near);
	else
		err_format(err, 0, "there is no command '%s'", name);
	return NULL;
}

/* The result is valid until the next call for the same key. */
static const struct option *setting_option(const struct command *command, enum setting_key key)
{
	static struct option options[SETTING_KEY_COUNT];
	static char helps[SETTING_KEY_COUNT][HELP_MAX];
	const struct setting_kind *kind = &setting_kinds[key];

	/* A task that is resumed keeps its own value, so the default would mislead. */
	if (kind->default_text && command->settings != SETTING_IN_RESUME)
		snprintf(helps[key], HELP_MAX, "%s (%s)", kind->help, kind->default_text);
	else
		snprintf(helps[key], HELP_MAX, "%s%s", kind->help,
			 kind->is_list ? "; can repeat" : "");
	options[key] =
		(struct option){ kind->option ?: kind->name, kind->value_name, helps[key], 0 };
	return &options[key];
}

const struct option *command_option(const struct command *command, size_t index)
{
	for (const struct option *own = command->options; own && own->name; own++)
		if (index-- == 0)
			return own->help ? own
					 : setting_option(command, setting_find_option(own->name));
	for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++)
		if ((setting_kinds[key].commands & command->settings) && index-- == 0)
			return setting_option(command, key);
	return NULL;
}

/* getopt_long() would accept abbreviations, which any new option could make ambiguous. */
const struct option *command_find_option(const struct command *command, const char *word)
{
	const char *name = str_after(word, "--");
	const struct option *option;

	FOR_EACH_OPTION(option, command)
		if (name ? str_eq(name, option->name)
			 : option->letter && word[1] == option->letter && !word[2])
			return option;
	return NULL;
}

static int no_such_option(const struct command *command, const char *word, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;
	const struct option *option;

	FOR_EACH_OPTION(option, command)
		strv_push(&names, option->name);
	near = suggest(word + strspn(word, "-"), strv_array(&names));
	err_set(err, "'%s' has no option %s", command->name, word);
	if (near)
		return err_hint(err, "Did you mean --%s?", near);
	return err_hint(err, "See its options with: vmrun %s --help", command->name);
}

/* Returns how many of args it used, or -1. */
static int take_option(struct invocation *call, const char *const *args, struct err *err)
{
	const char *equals = strchrnul(args[0], '=');
	AUTO_FREE char *word = xstrndup(args[0], equals - args[0]);
	const struct option *option = command_find_option(call->command, word);
	bool takes_next = option && option->value && !*equals;

	if (!option)
		return no_such_option(call->command, word, err);
	if (!option->value && *equals)
		return err_set(err, "--%s takes no value", option->name);
	if (takes_next && (!args[1] || str_eq(args[1], "--")))
		return err_set(err, "--%s needs a value, as in: --%s %s", option->name,
			       option->name, option->value);
	strv_push(&call->options, option->name);
	strv_push(&call->options, takes_next ? args[1] : *equals ? equals + 1 : "");
	return takes_next ? 2 : 1;
}

static int take_operand(struct invocation *call, const char *word, struct err *err)
{
	const struct command *command = call->command;

	if (call->operands.len < command->max_operands) {
		strv_push(&call->operands, word);
		return 1;
	}
	err_set(err, "'%s' did not expect '%s'", command->name, word);
	if (command->takes_command)
		return err_hint(err, "The guest's command goes after '--': vmrun %s %s",
				command->name, command->operands);
	return err_hint(err, "See its usage with: vmrun %s --help", command->name);
}

int invocation_parse(struct invocation *call, const char *const *args, struct err *err)
{
	const struct command *command = call->command;
	bool options_over = false;

	for (int used; *args; args += used) {
		if (options_over || (*args)[0] != '-' || !(*args)[1]) {
			used = take_operand(call, *args, err);
		} else if (str_eq(*args, "--help") || str_eq(*args, "-h")) {
			call->wants_help = true;
			return 0;
		} else if (str_eq(*args, "--") && command->takes_command) {
			strv_extend(&call->guest_command, args + 1);
			break;
		} else {
			options_over = str_eq(*args, "--");
			used = options_over ? 1 : take_option(call, args, err);
		}
		if (used < 0)
			return -1;
	}
	if (call->operands.len >= command->min_operands)
		return 0;
	err_set(err, "'%s' needs more to go on", command->name);
	return err_hint(err, "Usage: vmrun %s %s", command->name, command->operands);
}

/*
 * The command's parser accepts the options of all its actions, so check them against this action.
 */
static int check_words(const struct command *action, const struct invocation *call, struct err *err)
{
	const struct command *command = call->command;
	size_t count = call->operands.len - 1;
	const struct option *option;

	FOR_EACH_OPTION(option, command) {
		AUTO_FREE char *word = xasprintf("--%s", option->name);

		if (option_given(call, option->name) && !command_find_option(action, word))
			return err_set(err, "'%s %s' has no option %s", command->name, action->name,
				       word);
	}
	if (count < action->min_operands || count > action->max_operands)
		return err_set(err, "too %s arguments for '%s %s'",
			       count < action->min_operands ? "few" : "many", command->name,
			       action->name);
	return 0;
}

static void add_usage(const struct command *command, const struct command *action, struct err *err)
{
	AUTO(buf_free) struct buf usage = { 0 };
	const struct option *option;

	FOR_EACH_OPTION(option, action)
		buf_printf(&usage, " [--%s%s%s]", option->name, option->value ? " " : "",
			   option->value ?: "");
	if (action->operands)
		buf_printf(&usage, " %s", action->operands);
	err_add_line(err, "Usage: vmrun %s %s%s", command->name, action->name, buf_str(&usage));
}

int action_run(const struct invocation *call, struct err *err)
{
	const struct command *command = call->command;
	const struct command *action = command_find(command->actions, call->operands.items[0], err);

	if (!action) {
		err_prepend(err, "%s", command->name);
		err_add_line(err, "Usage: vmrun %s %s", command->name, command->operands);
	} else if (check_words(action, call, err) < 0) {
		add_usage(command, action, err);
	} else {
		return action->run(call, err);
	}
	return COMMAND_MISUSED;
}

const char *option_value(const struct invocation *call, const char *name)
{
	assert(call->options.len % 2 == 0);
	for (size_t i = call->options.len; i > 0; i -= 2)
		if (str_eq(call->options.items[i - 2], name))
			return call->options.items[i - 1];
	return NULL;
}

void option_values(const struct invocation *call, const char *name, struct strv *values)
{
	for (size_t i = 0; i < call->options.len; i += 2)
		if (str_eq(call->options.items[i], name))
			strv_push(values, call->options.items[i + 1]);
}

bool option_given(const struct invocation *call, const char *name)
{
	return option_value(call, name) != NULL;
}

int option_count(const struct invocation *call, const char *name, size_t max, size_t *out,
		 struct err *err)
{
	const char *text = option_value(call, name);
	uint64_t count = 0;

	if (text && (!units_parse_u64(text, &count) || count < 1 || count > max))
		return err_set(err, "--%s takes a number from 1 to %zu, not '%s'", name, max, text);
	*out = count;
	return 0;
}

void invocation_free(struct invocation *call)
{
	places_free(&call->places);
	strv_free(&call->options);
	strv_free(&call->operands);
	strv_free(&call->guest_command);
}
