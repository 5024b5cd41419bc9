#include "vmrun/cli/args/help.h"

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"

#define OPTION_COLUMN 24

const struct option help_option = { "help", NULL, "Show this help", 'h' };

void help_overview(FILE *out, const struct command *const *commands)
{
	fputs("Usage: vmrun COMMAND [OPTIONS]\n\n"
	      "Runs a coding task in a throwaway VM that can read your checkouts and write\n"
	      "nothing on your machine. Its work comes back only as commits.\n\n"
	      "Commands:\n",
	      out);
	for (; *commands; commands++)
		fprintf(out, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
	fputs("\nSee more with 'vmrun COMMAND --help' or 'man vmrun', and the version with\n"
	      "'vmrun --version'.\n",
	      out);
}

static void print_action(FILE *out, const struct command *action)
{
	AUTO_FREE char *spelling = xasprintf("%s %s", action->name, action->operands ?: "");

	fprintf(out, "  %-*s%s\n", OPTION_COLUMN, spelling, action->summary);
}

static void print_option(FILE *out, const struct option *option)
{
	AUTO(buf_free) struct buf spelling = { 0 };

	if (option->letter)
		buf_printf(&spelling, "-%c, ", option->letter);
	buf_printf(&spelling, "--%s %s", option->name, option->value ?: "");
	fprintf(out, "  %-*s%s\n", OPTION_COLUMN, spelling.data, option->help);
}

void help_command(FILE *out, const struct command *command)
{
	const struct option *option;

	fprintf(out, "Usage: vmrun %s%s%s%s\n\n%s.\n", command->name,
		command->options ? " [OPTIONS]" : "", command->operands ? " " : "",
		command->operands ?: "", command->summary);
	if (command->details)
		fprintf(out, "\n%s", command->details);
	if (command->actions)
		fputs("\nActions:\n", out);
	for (const struct command *const *action = command->actions; action && *action; action++)
		print_action(out, *action);
	fputs("\nOptions:\n", out);
	FOR_EACH_OPTION(option, command)
		print_option(out, option);
	print_option(out, &help_option);
}
