/* A subcommand, as a table: its parsing, help, manual and completion all come from this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/base/strv.h"
#include "vmrun/state/store/places.h"

#define EXIT_MISUSE 2
/* Used instead of 1 and 2 by commands that otherwise exit with the guest command's status. */
#define EXIT_VMRUN_FAILED 125

/* What run() returns, with err set, if the command line itself is wrong. */
#define COMMAND_MISUSED (-2)

#define ANY_NUMBER SIZE_MAX

/* Placeholders in capitals, such as TASK or FILE, also tell completion what to offer there. */
struct option {
	const char *name;  /* without the dashes */
	const char *value; /* what help calls its value; NULL for a flag */
	const char *help;
	char letter;
};

/* clang-format off */
#define OPTION_JSON { "json", NULL, "Print JSON", 0 }
/* An option whose value and help come from the table of settings. */
#define OPTION_SETTING(option) { .name = (option) }
/* clang-format on */

/* Every command takes it. */
extern const struct option help_option;

struct invocation;

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	const char *summary;
	const char *details;          /* optional; lines of at most 80 columns */
	const struct option *options; /* optional; ends with a zeroed entry */
	unsigned settings; /* optional; a SETTING_IN_*, for the options that are settings too */
	/* Optional, ends with NULL: subcommands, chosen by the first operand. */
	const struct command *const *actions;
	size_t min_operands;
	size_t max_operands;
	bool takes_command;    /* after "--" */
	bool passes_status_on; /* exits with the guest command's status */
	bool wants_live_task;  /* completion offers only tasks whose VM is up */

	/* Returns the exit status, or -1 or COMMAND_MISUSED with err set. */
	int (*run)(const struct invocation *call, struct err *err);
};

struct invocation {
	const struct command *command;
	struct places places;
	struct strv options; /* each name is followed by its value */
	struct strv operands;
	struct strv guest_command;
	bool wants_help;
};

/* commands ends with NULL. The error suggests a similar name, if there is any. */
const struct command *command_find(const struct command *const *commands, const char *name,
				   struct err *err);

/* The command's own options, then those from the table of settings. NULL past the last. */
const struct option *command_option(const struct command *command, size_t index);

#define FOR_EACH_OPTION(option, command)                                                           \
	for (size_t index_ = 0; ((option) = command_option(command, index_)); index_++)

/* The option that a word such as --name or -n spells, or NULL. */
const struct option *command_find_option(const struct command *command, const char *word);

/* args follow the subcommand's name, and end in NULL. */
int invocation_parse(struct invocation *call, const char *const *args, struct err *err);

/* The run() of a command that has actions. An action finds its own name as the first operand. */
int action_run(const struct invocation *call, struct err *err);

/* The last value given for an option, or NULL. */
const char *option_value(const struct invocation *call, const char *name);
/* Appends every value given for an option. */
void option_values(const struct invocation *call, const char *name, struct strv *values);
bool option_given(const struct invocation *call, const char *name);
/* Reads a number from 1 to max. *out is 0 if the option is not given. */
int option_count(const struct invocation *call, const char *name, size_t max, size_t *out,
		 struct err *err);

void invocation_free(struct invocation *call);
