/*
 * vmrun-manual: copies the source of vmrun(1) from standard input to standard output, with the
 * table of commands, as scdoc, in place of the line that is COMMANDS_MARK. It runs during the
 * build.
 */
#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/cli/commands/commands.h"

#define COMMANDS_MARK "; commands\n"

/* As one line, so that only its start could pass for markup. */
static void put_text(const char *text)
{
	for (; *text; text++) {
		if (strchr("\\*_", *text))
			putchar('\\');
		putchar(*text == '\n' ? ' ' : *text);
	}
}

static void put_action(const struct command *command, const struct command *action)
{
	printf("*%s %s* ", command->name, action->name);
	put_text(action->operands ?: "");
	fputs("\n\t", stdout);
	put_text(action->summary);
	fputs(".\n\n", stdout);
}

static void put_option(const struct option *option)
{
	if (option->letter)
		printf("*-%c*, ", option->letter);
	printf("*--%s*", option->name);
	if (option->value)
		printf(" _%s_", option->value);
	fputs("\n\t", stdout);
	put_text(option->help);
	fputs(".\n\n", stdout);
}

static void put_command(const struct command *command)
{
	printf("## vmrun %s%s ", command->name, command->options ? " [OPTIONS]" : "");
	put_text(command->operands ?: "");
	fputs("\n\n", stdout);
	put_text(command->summary);
	fputs(". ", stdout);
	put_text(command->details ?: "");
	fputs("\n\n", stdout);
	for (const struct command *const *action = command->actions; action && *action; action++)
		put_action(command, *action);
	for (const struct option *option = command->options; option && option->name; option++)
		put_option(option);
}

int main(void)
{
	AUTO_FREE char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, stdin) > 0) {
		if (!str_eq(line, COMMANDS_MARK)) {
			fputs(line, stdout);
			continue;
		}
		for (const struct command *const *command = commands; *command; command++)
			put_command(*command);
	}
	return fflush(stdout) != 0 || ferror(stdin);
}
