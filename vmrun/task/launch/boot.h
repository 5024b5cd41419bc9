/* The steps that a new task, a resumed one and a fork have in common. */
#pragma once

#include "vmrun/task/launch/launch.h"

#define BOOT_SETUP_TIMEOUT_MS (5 * 60 * 1000)

/* Makes a request of the guest, which --timings shows as phase. */
int boot_ask_guest(struct launch *launch, const struct msg *request, int timeout_ms,
		   const char *phase, struct err *err);

/* Gives a new task its refs and objects in the project, and says what was left out. */
int boot_seed(const struct task *task, struct seed *seed, struct err *err);

/* Waits for the boot. */
int boot_set_up_guest(struct launch *launch, struct err *err);

int boot_start_services(struct launch *launch, struct err *err);

int boot_apply_user_data(struct launch *launch, struct err *err);

int boot_start_command(struct launch *launch, struct err *err);

/* Adds a task's git identity to a request. */
void boot_add_email(struct msg *request, const char *key, const char *task);

/* Removes a task that never started. Its supervisor does so too, in case vmrun is killed. */
void boot_clear_failed(const struct launch *launch, int lock);

/* Ends the VM, and names the task in err. Returns -1. */
int boot_fail(struct launch *launch, struct err *err);

void boot_copy_outcome(struct task *task, const struct task *from);

/* For a task that is about to boot. */
void boot_reset_outcome(struct task *task);

/* Starts the services, the user-data and the command. Only the command must start. */
int boot_start_on_used_disk(struct launch *launch, struct err *err);
