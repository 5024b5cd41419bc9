/* What `run` and `resume` do alike around a launch. */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/task/launch/launch.h"

/* clang-format off */
#define OPTION_DETACH { "detach", NULL, "Print the task's name once the command has started", 'd' }
#define OPTION_ACCEL { "accel", "auto|kvm|tcg", "Use KVM, emulation, or KVM if it works (auto)", 0 }
/* clang-format on */

/* Sets launch up for task, with a terminal if we have one to give. */
void start_prepare(const struct invocation *call, struct task *task, struct launch *launch);

/* After the launch: detaches, or stays with the command. Returns the exit status, or -1. */
int start_carry_on(const struct invocation *call, struct launch *launch, struct err *err);
