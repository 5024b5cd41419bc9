/* Help texts, made from the table of commands. */
#pragma once

#include <stdio.h>

#include "vmrun/cli/args/command.h"

/* Every command takes it. */
extern const struct option help_option;

/* commands ends in NULL. */
void help_overview(FILE *out, const struct command *const *commands);
void help_command(FILE *out, const struct command *command);
