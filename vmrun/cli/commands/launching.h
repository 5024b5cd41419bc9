/* The steps that the commands which boot a VM share: run, resume, standby, rescue and image. */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/task/launch/configure.h"
#include "vmrun/task/launch/launch.h"

/* clang-format off */
#define OPTION_IMAGE \
	{ "image", "IMAGE|FILE", "Boot this image (default), or that of this recipe", 0 }
#define OPTION_CPUS { "cpus", "N", "Give a VM this many CPUs (2; 1 if emulated)", 0 }
#define OPTION_MEMORY { "memory", "SIZE", "Give it this much memory (2G)", 0 }
#define OPTION_DISK { "disk", "SIZE", "Let its disk grow to this size (32G)", 0 }
#define OPTION_SHARE_HOME \
	{ "share-home", NULL, "Agree to a share that holds your whole home folder", 0 }
#define OPTIONS_RECIPE_HIDING \
	{ "hide", "GLOB", "Copy no matching file; can repeat", 0 }, \
	{ "unhide", "GLOB", "Copy matching secret or git-ignored files; can repeat", 0 }
#define OPTION_LIMIT \
	{ "limit", "LIMIT=VALUE", "Adjust a limit, such as push-size=8G; can repeat", 0 }
#define OPTION_PROMPT { "prompt", "TEXT", "Have the agent do this, unattended", 0 }
#define OPTION_PROMPT_FILE \
	{ "prompt-file", "FILE", "The same, from a file; - is standard input", 0 }
#define OPTION_DETACH { "detach", NULL, "Print the task's name once the command has started", 'd' }
#define OPTION_ACCEL { "accel", "auto|kvm|tcg", "Use KVM, emulation, or KVM if it works (auto)", 0 }
/* clang-format on */

/* Fails if the command line says in more than one way what to run. out points into call. */
int launching_read_choices(const struct invocation *call, struct launch_choices *out,
			   struct err *err);

/* Adds the options that are settings. */
int launching_add_options(const struct invocation *call, struct settings *settings,
			  struct err *err);

/* Stores the --limit options in the record of a task that the caller owns. */
int launching_adjust_limits(const struct invocation *call, struct task *task, struct err *err);

/* Chooses the task's accelerator and image, and builds the layers that the image lacks. */
int launching_use_host(const struct invocation *call, const struct settings *settings,
		       const struct preset *preset, struct image *image, struct task *task,
		       struct err *err);

/* Sets launch up for task, with a terminal if vmrun has a terminal to give. */
void launching_prepare(const struct invocation *call, struct task *task, struct launch *launch);

/* After the launch: detaches, or stays with the command. Returns the exit status, or -1. */
int launching_follow(const struct invocation *call, struct launch *launch, struct err *err);
