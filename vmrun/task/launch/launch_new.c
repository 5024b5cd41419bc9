/* A task's first boot, in which its guest makes the clone. */
#include <time.h>

#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/hiding.h"
#include "vmrun/task/launch/away/away.h"
#include "vmrun/task/launch/boot.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/standby/claim.h"

#define CLONE_TIMEOUT_MS (60 * 60 * 1000)
#define HOME_TIMEOUT_MS (5 * 60 * 1000)

int launch_use_config(struct launch *launch, const struct config *config, struct seed *seed,
		      struct err *err)
{
	const struct task *task = &config->task;

	launch->user_data = task->has_user_data ? &config->settings.userdata.request : NULL;
	launch->home = &config->home;
	preset_add_boot_files(&config->preset, &launch->caller.setup);
	launch->setup = (struct task_setup){ &config->settings.setup, config->setup_commit };
	launch->standby_wanted = settings_number(&config->settings, SETTING_STANDBY);
	launch->settings = &config->settings;
	launch->agent_recipe = config->preset.has_recipe ? &config->preset.recipe : NULL;
	seed->project = &task->project;
	seed->task = task->name;
	seed->base = task->base;
	return hiding_policy(config->places, task, &seed->hiding, err);
}

static int prepare_clone(const struct task *task, struct seed *seed, struct err *err)
{
	timings_mark("supervisor");
	seed->request.type = GUEST_CLONE;
	boot_add_email(&seed->request, "email", seed->task);
	if (boot_seed(task, seed, err) < 0)
		return -1;
	timings_mark("history");
	return 0;
}

static int get_vm(struct launch *launch, int lock, struct err *err)
{
	if (claim_standby(launch->places, launch->task, lock, &launch->control,
			  &launch->standby_spent)) {
		timings_mark("standby");
		return 0;
	}
	return control_launch(launch->places, ROLE_TASK, launch->task->name, lock, &launch->control,
			      err);
}

static int copy_home(struct launch *launch, struct err *err)
{
	if (!launch->home || launch->home->body.len == 0)
		return 0;
	return boot_ask_guest(launch, launch->home, HOME_TIMEOUT_MS, "home", err);
}

static int boot_new(struct launch *launch, struct seed *seed, int lock, struct err *err)
{
	const struct task *task = launch->task;

	/* The host's git work is done while the VM boots. */
	if (get_vm(launch, lock, err) < 0 || prepare_clone(task, seed, err) < 0 ||
	    boot_set_up_guest(launch, err) < 0 ||
	    boot_ask_guest(launch, &seed->request, CLONE_TIMEOUT_MS, "clone", err) < 0 ||
	    seed_offer(seed, err) < 0 || boot_start_services(launch, err) < 0 ||
	    task_setup_catch_up(&launch->setup, task, seed, &launch->control, err) < 0 ||
	    copy_home(launch, err) < 0 || boot_apply_user_data(launch, err) < 0)
		return -1;
	return boot_start_command(launch, err);
}

int launch_new(struct launch *launch, struct seed *seed, struct err *err)
{
	struct task *task = launch->task;
	AUTO_FD int lock = -1;
	int result;

	if (task->machine)
		return away_launch_new(launch, seed, err);
	boot_reset_outcome(task);
	task->created_s = time(NULL);
	lock = task_create(launch->places->state, task, err);
	if (lock < 0)
		return -1;
	result = boot_new(launch, seed, lock, err);
	if (result < 0) {
		boot_fail(launch, err);
		boot_clear_failed(launch, lock);
	}
	/* Refill last, so that no boot slows the launch, and unlocked, so that the task can end. */
	close_fd(&lock);
	claim_refill(launch->places, task, launch->standby_spent, launch->standby_wanted);
	return result;
}
