/*
 * The environments `nix` and `direnv`. Their own tools evaluate them in the VM that builds the
 * project's layer, ahead of its setup: see shell.sh. The host only reads the files as text.
 */
#pragma once

#include "vmrun/task/project_layer/project_layer.h"
#include "vmrun/task/settings/settings.h"

/*
 * For each of the two that the settings ask for, puts its commands, inputs and hosts into
 * settings->setup, and its name into task. Builds nothing.
 */
int shell_plan(const struct checkout *checkout, struct task *task, struct settings *settings,
	       struct err *err);

/* Whether shell_plan() found one to build. */
bool shell_is_planned(const struct settings *settings);

/* The recipe for Nix and direnv themselves. It adds no layer unless one is planned. */
struct recipe shell_tools(const struct settings *settings);
