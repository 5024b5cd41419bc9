/* The steps that the commands which boot a VM share: run, resume, fork, standby, rescue and image.
 */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/task/launch/configure.h"
#include "vmrun/task/launch/launch.h"

/* clang-format off */
#define OPTIONS_LAUNCH \
	{ "prompt", "TEXT", "Have the agent do this, unattended", 0 }, \
	{ "prompt-file", "FILE", "The same, from a file; - is standard input", 0 }, \
	{ "detach", NULL, "Print the task's name once the command has started", 'd' }
/* clang-format on */

/* Fails if the command line says in more than one way what to run. command points into call. */
int launching_read_command(const struct invocation *call, struct command_choice *command,
			   struct err *err);

/* Adds the options that are settings. */
int launching_add_options(const struct invocation *call, struct settings *settings,
			  struct err *err);

/* Gathers the settings from the files and the options, and calls configure_task(). */
int launching_configure(const struct invocation *call, struct config *config, struct err *err);

/* Stores the --limit options in the record of a task that the caller owns. */
int launching_adjust_limits(const struct invocation *call, struct task *task, struct err *err);

/* Sets launch up for task, with a terminal if vmrun has one, or a later `attach` needs one. */
void launching_prepare(const struct invocation *call, struct task *task, struct launch *launch);

/*
 * The same for a disk that has run before: also chooses the command, and reads the keys again.
 * Fills *preset if it needs the task's.
 */
int launching_prepare_again(const struct invocation *call, const struct command_choice *choice,
			    struct preset *preset, struct task *task, struct launch *launch,
			    struct err *err);

/* After the launch: detaches, or stays with the command. Returns the exit status, or -1. */
int launching_follow(const struct invocation *call, struct launch *launch, struct err *err);
