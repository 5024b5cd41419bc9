/*
 * vmrun-manual: copies a man page's scdoc source from standard input to standard output, and fills
 * in the comment lines "; commands", "; settings" and "; limits" from those tables. It runs during
 * the build.
 */
#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/settings/keys.h"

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
	const struct option *option;

	printf("## vmrun %s%s ", command->name, command->options ? " [OPTIONS]" : "");
	put_text(command->operands ?: "");
	fputs("\n\n", stdout);
	put_text(command->summary);
	fputs(". ", stdout);
	put_text(command->details ?: "");
	fputs("\n\n", stdout);
	for (const struct command *const *action = command->actions; action && *action; action++)
		put_action(command, *action);
	FOR_EACH_OPTION(option, command)
		put_option(option);
}

static void put_setting(const struct setting_kind *kind)
{
	static const char *const access_notes[] = {
		[SETTING_NEEDS_TRUST] = "",
		[SETTING_HARMLESS] = " Needs no trust.",
		[SETTING_USER_ONLY] = " A project cannot set it.",
	};

	printf("*%s*: %s", kind->name, kind->is_list ? "list of " : "");
	if (kind->parse)
		printf("_%s_%s", kind->value_name ?: "true|false",
		       kind->takes_map ? ", or a " : "");
	printf("%s\n\t", kind->takes_map ? "map" : "");
	put_text(kind->help);
	if (kind->default_text)
		printf(" (%s)", kind->default_text);
	printf(".%s ", access_notes[kind->access]);
	put_text(kind->details ?: "");
	if (kind->option)
		printf(" Its option is *--%s*.", kind->option);
	puts(kind->commands ? "\n" : " It has no option.\n");
}

int main(void)
{
	AUTO_FREE char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, stdin) > 0) {
		if (str_eq(line, "; commands\n"))
			for (const struct command *const *command = commands; *command; command++)
				put_command(*command);
		else if (str_eq(line, "; settings\n"))
			for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++)
				put_setting(&setting_kinds[key]);
		else if (str_eq(line, "; limits\n"))
			for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
				printf("- *%s* (%s)\n", limit_kinds[limit].name,
				       limit_format(limit, limit_kinds[limit].standard).text);
		else
			fputs(line, stdout);
	}
	return fflush(stdout) != 0 || ferror(stdin);
}
