#include "vmrun/task/launch/boot.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "images/store/image.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/launch/slow_request.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/layers/service_start.h"

int boot_seed(const struct task *task, struct seed *seed, struct err *err)
{
	if (project_create(seed->project, seed->checkout, err) < 0 || seed_task(seed, err) < 0)
		return -1;
	/* All this was said for the twin. */
	if (seed->twin)
		return 0;
	for (size_t i = 0; i < seed->notes.len; i++)
		say("%s", seed->notes.items[i]);
	shares_warn_of_committed(seed->checkout, task);
	return 0;
}

static int attach_shares(struct launch *launch, struct err *err)
{
	const struct shares *shares = &launch->task->shares;

	for (size_t i = 0; i < shares->len; i++) {
		AUTO(msg_free) struct msg request = { .type = CONTROL_SHARE };

		msg_add(&request, "dir", shares->items[i].dir);
		msg_add(&request, "name", shares->items[i].name);
		if (control_call(&launch->control, &request, NULL, err) < 0)
			return -1;
	}
	return control_call(&launch->control, &(struct msg){ .type = CONTROL_SHARE_BASE }, NULL,
			    err);
}

/*
 * Open and drop a stream to the guest, so that --timings shows the boot apart from the first
 * request.
 */
static int time_boot(struct control *control, struct err *err)
{
	AUTO_FD int unused = -1;

	if (!timings_are_wanted())
		return 0;
	timings_mark("shares");
	unused = control_open_guest(control, err);
	if (unused < 0)
		return -1;
	timings_mark("boot");
	return 0;
}

int boot_ask_guest(struct launch *launch, const struct msg *request, int timeout_ms,
		   const char *phase, struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };

	if (slow_request_call(&launch->control, request, &answer, timeout_ms, phase, err) < 0)
		return -1;
	if (msg_get(&answer, "warning"))
		say("warning: %s", msg_get(&answer, "warning"));
	timings_mark(phase);
	return 0;
}

static int open_host_ports(struct launch *launch, struct err *err)
{
	const struct strv *ports = &launch->task->host_ports;
	AUTO(msg_free) struct msg request = { .type = GUEST_LISTEN };
	struct port_map map;

	for (size_t i = 0; i < ports->len; i++) {
		if (port_map_parse(ports->items[i], &map, err) < 0)
			return -1;
		msg_add_u64(&request, "port", map.guest);
	}
	return ports->len > 0
		       ? boot_ask_guest(launch, &request, BOOT_SETUP_TIMEOUT_MS, "ports", err)
		       : 0;
}

int boot_set_up_guest(struct launch *launch, struct err *err)
{
	AUTO(msg_free) struct msg network = { .type = GUEST_NETWORK };
	struct control *control = &launch->control;

	if ((launch->await_keys && launch->await_keys(launch, launch->context, err) < 0) ||
	    caller_gather(launch->task, launch->terminal, &launch->caller, err) < 0 ||
	    attach_shares(launch, err) < 0 ||
	    network_access_hand_over(&launch->secrets, launch->task, control, &network, err) < 0 ||
	    time_boot(control, err) < 0 ||
	    boot_ask_guest(launch, &launch->caller.setup, BOOT_SETUP_TIMEOUT_MS, "setup", err) <
		    0 ||
	    open_host_ports(launch, err) < 0)
		return -1;
	/* Sent even with no rules, so that a blocked command is told how to allow a host. */
	return boot_ask_guest(launch, &network, BOOT_SETUP_TIMEOUT_MS, "network", err);
}

int boot_start_services(struct launch *launch, struct err *err)
{
	AUTO(image_free) struct image image = { 0 };

	if (image_open(launch->places->data, launch->task->vm.image, &image, err) < 0 ||
	    service_start_all(&launch->control, &image.services, err) < 0)
		return -1;
	if (image.services.len > 0)
		timings_mark("services");
	return 0;
}

int boot_apply_user_data(struct launch *launch, struct err *err)
{
	if (!launch->user_data)
		return 0;
	return boot_ask_guest(launch, launch->user_data, GUEST_USER_DATA_TIMEOUT_MS, "user-data",
			      err);
}

int boot_start_command(struct launch *launch, struct err *err)
{
	struct caller *caller = &launch->caller;

	buf_append(&caller->start.body, caller->values.body.data, caller->values.body.len);
	return control_call(&launch->control, &caller->start, NULL, err);
}

int boot_start_on_used_disk(struct launch *launch, struct err *err)
{
	/* Only warnings: what now fails must not keep the user from the work on disk. */
	if (boot_start_services(launch, err) < 0)
		say("warning: %s", err->text);
	if (boot_apply_user_data(launch, err) < 0)
		say("warning: %s", err->text);
	return boot_start_command(launch, err);
}

void boot_add_email(struct msg *request, const char *key, const char *task)
{
	AUTO_FREE char *email = xasprintf(GUEST_USER "@%s.vmrun.invalid", task);

	msg_add(request, key, email);
}

void boot_clear_failed(const struct launch *launch, int lock)
{
	AUTO(task_free) struct task stored = { 0 };
	struct stat folder;
	struct err ignored;

	/* If the task's folder is already gone, a new task may have taken its name. */
	if (fstat(lock, &folder) < 0 || folder.st_nlink == 0)
		return;
	if (task_record_read(launch->places->state, launch->task->name, &stored, &ignored) == 0 &&
	    !stored.launched)
		teardown_purge(&stored, &ignored);
}

int boot_fail(struct launch *launch, struct err *err)
{
	control_abandon(&launch->control);
	return err_wrap(err, "cannot start task %s", launch->task->name);
}

void boot_copy_outcome(struct task *task, const struct task *from)
{
	task->state = from->state;
	task->exit_code = from->exit_code;
	task->ended_s = from->ended_s;
	str_replace(&task->error, from->error);
	str_replace(&task->save_error, from->save_error);
	str_replace(&task->left_behind, from->left_behind);
	task->out_of_memory = from->out_of_memory;
	task->disk_full = from->disk_full;
}

void boot_reset_outcome(struct task *task)
{
	boot_copy_outcome(task,
			  &(struct task){ .state = TASK_STARTING, .exit_code = NO_EXIT_CODE });
	strv_free(&task->reverse_forwards);
	str_replace(&task->queued_for, NULL);
	task->needs_key = false;
}

void launch_free(struct launch *launch)
{
	secret_list_free(&launch->secrets);
	caller_free(&launch->caller);
	control_close(&launch->control);
}
