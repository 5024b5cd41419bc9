#include "vmrun/task/launch/launch.h"

#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/store/image.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/task/client/save.h"
#include "vmrun/task/fork/fork.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/launch/share_links.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/launch/slow_request.h"
#include "vmrun/task/launch/time_zone.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/layers/service_start.h"
#include "vmrun/task/standby/claim.h"
#include "vmrun/vm/host/qemu.h"

#define MOUNT_TIMEOUT_MS (5 * 60 * 1000)
#define SAVE_INTERVAL "1m"
#define SETUP_TIMEOUT_MS (5 * 60 * 1000)
#define CLONE_TIMEOUT_MS (60 * 60 * 1000)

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

/* Makes a request of the guest, which --timings shows as phase. */
static int ask_guest(struct launch *launch, const struct msg *request, int timeout_ms,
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
	return ports->len > 0 ? ask_guest(launch, &request, SETUP_TIMEOUT_MS, "ports", err) : 0;
}

/* Waits for the boot. time_zone is NULL to leave the guest's as it is. */
static int set_up_guest(struct launch *launch, const char *time_zone, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_SETUP };
	AUTO(msg_free) struct msg network = { .type = GUEST_NETWORK };
	struct control *control = &launch->control;

	msg_add(&request, "hostname", launch->task->name);
	if (time_zone)
		msg_add(&request, "time_zone", time_zone);
	msg_add_list(&request, "limit", strv_array(&launch->task->vm.limits));
	share_links_add(launch->task, &request);
	if (attach_shares(launch, err) < 0 ||
	    network_access_hand_over(&launch->secrets, launch->task, control, &network, err) < 0 ||
	    time_boot(control, err) < 0 ||
	    ask_guest(launch, &request, SETUP_TIMEOUT_MS, "setup", err) < 0 ||
	    open_host_ports(launch, err) < 0)
		return -1;
	/* Sent even with no rules, so that a blocked command is told how to allow a host. */
	return ask_guest(launch, &network, SETUP_TIMEOUT_MS, "network", err);
}

static int start_services(struct launch *launch, struct err *err)
{
	AUTO(image_free) struct image image = { 0 };

	if (image_open(launch->places->data, launch->task->vm.image, &image, err) < 0 ||
	    service_start_all(&launch->control, &image.services, err) < 0)
		return -1;
	if (image.services.len > 0)
		timings_mark("services");
	return 0;
}

static int apply_user_data(struct launch *launch, struct err *err)
{
	if (!launch->user_data)
		return 0;
	return ask_guest(launch, launch->user_data, GUEST_USER_DATA_TIMEOUT_MS, "user-data", err);
}

static int start_command(struct launch *launch, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_START };
	const struct task *task = launch->task;
	uint64_t interval_ms;

	if (units_parse_duration(getenv("VMRUN_SAVE_INTERVAL") ?: SAVE_INTERVAL, &interval_ms,
				 err) < 0)
		return err_wrap(err, "VMRUN_SAVE_INTERVAL");
	msg_add_u64(&request, "save_interval_ms", interval_ms);
	run_request_fill(&request, task, &task->command, launch->terminal);
	return control_call(&launch->control, &request, NULL, err);
}

/* Adds a task's git identity to a request. */
static void add_email(struct msg *request, const char *key, const char *task)
{
	AUTO_FREE char *email = xasprintf(GUEST_USER "@%s.vmrun.invalid", task);

	msg_add(request, key, email);
}

static int prepare_clone(const struct task *task, struct seed *seed, struct err *err)
{
	timings_mark("supervisor");
	seed->request.type = GUEST_CLONE;
	add_email(&seed->request, "email", seed->task);
	if (project_create(seed->project, seed->checkout, err) < 0 || seed_task(seed, err) < 0)
		return -1;
	for (size_t i = 0; i < seed->notes.len; i++)
		say("%s", seed->notes.items[i]);
	shares_warn_of_committed(seed->checkout, task);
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

static int boot_new(struct launch *launch, struct seed *seed, int lock, struct err *err)
{
	AUTO_FREE char *time_zone = time_zone_of_host();
	const struct task *task = launch->task;

	/* The host's git work is done while the VM boots. */
	if (get_vm(launch, lock, err) < 0 || prepare_clone(task, seed, err) < 0 ||
	    set_up_guest(launch, time_zone, err) < 0 ||
	    ask_guest(launch, &seed->request, CLONE_TIMEOUT_MS, "clone", err) < 0 ||
	    seed_offer(seed, err) < 0 || start_services(launch, err) < 0 ||
	    task_setup_catch_up(&launch->setup, task, seed, &launch->control, err) < 0 ||
	    apply_user_data(launch, err) < 0)
		return -1;
	return start_command(launch, err);
}

/* Removes a task that never started. Its supervisor does so too, in case vmrun is killed. */
static void clear_failed_launch(const struct launch *launch, int lock)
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

static int fail(struct launch *launch, struct err *err)
{
	control_abandon(&launch->control);
	return err_wrap(err, "cannot start task %s", launch->task->name);
}

static void copy_outcome(struct task *task, const struct task *from)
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

static void reset_outcome(struct task *task)
{
	copy_outcome(task, &(struct task){ .state = TASK_STARTING, .exit_code = NO_EXIT_CODE });
	strv_free(&task->reverse_forwards);
}

int launch_new(struct launch *launch, struct seed *seed, struct err *err)
{
	struct task *task = launch->task;
	AUTO_FD int lock = -1;
	int result;

	reset_outcome(task);
	task->created_s = time(NULL);
	lock = task_create(launch->places->state, task, err);
	if (lock < 0)
		return -1;
	result = boot_new(launch, seed, lock, err);
	if (result < 0) {
		fail(launch, err);
		clear_failed_launch(launch, lock);
	}
	/* Refill last, so that no boot slows the launch, and unlocked, so that the task can end. */
	close_fd(&lock);
	claim_refill(launch->places, task, launch->standby_spent, launch->standby_wanted);
	return result;
}

static int start_on_used_disk(struct launch *launch, struct err *err)
{
	/* Only warnings: what now fails must not keep the user from the work on disk. */
	if (start_services(launch, err) < 0)
		say("warning: %s", err->text);
	if (apply_user_data(launch, err) < 0)
		say("warning: %s", err->text);
	return start_command(launch, err);
}

static int boot_again(struct launch *launch, int lock, struct err *err)
{
	reset_outcome(launch->task);
	if (task_record_write(launch->task, err) < 0 ||
	    import_upgrade_task(&launch->task->project, launch->task->name, err) < 0 ||
	    control_launch(launch->places, ROLE_TASK, launch->task->name, lock, &launch->control,
			   err) < 0 ||
	    set_up_guest(launch, NULL, err) < 0)
		return -1;
	return start_on_used_disk(launch, err);
}

static void copy_list(struct strv *to, const struct strv *from)
{
	strv_free(to);
	strv_extend(to, strv_array(from));
}

/*
 * After a resume that failed, puts back the last result, and the settings that worked. The disk's
 * size is not among them, since the disk may have grown.
 */
static void restore_record(const struct places *places, const struct task *before)
{
	AUTO(task_free) struct task task = { 0 };
	struct err err;

	if (task_record_read(places->state, before->name, &task, &err) < 0)
		return;
	copy_outcome(&task, before);
	task.vm.kvm = before->vm.kvm;
	task.vm.cpus = before->vm.cpus;
	task.kvm_cpus = before->kvm_cpus;
	task.vm.memory_bytes = before->vm.memory_bytes;
	str_replace(&task.address_range, before->address_range);
	copy_list(&task.env, &before->env);
	copy_list(&task.host_ports, &before->host_ports);
	copy_list(&task.command, &before->command);
	if (task_record_write(&task, &err) < 0)
		say("warning: %s", err.text);
}

int launch_again(struct launch *launch, int lock, struct err *err)
{
	AUTO(task_free) struct task before = { 0 };

	if (task_record_read(launch->places->state, launch->task->name, &before, err) < 0)
		return -1;
	if (boot_again(launch, lock, err) == 0)
		return 0;
	fail(launch, err);
	restore_record(launch->places, &before);
	return -1;
}

static int boot_fork(struct launch *launch, struct fork_point *point, int lock, struct err *err)
{
	const struct task *task = launch->task;
	AUTO(msg_free) struct msg forked = { .type = GUEST_FORKED };

	add_email(&forked, "old_email", task->forked_from);
	add_email(&forked, "email", task->name);
	/* The host's git work is done while the VM boots. */
	if (fork_make_disk(task, point, err) < 0 ||
	    control_launch(launch->places, ROLE_TASK, task->name, lock, &launch->control, err) <
		    0 ||
	    fork_refs_write(&task->project, task->name, task->forked_from, &point->refs, err) < 0 ||
	    set_up_guest(launch, NULL, err) < 0)
		return -1;
	/* Only a warning: the disk may be full, or the clone damaged. */
	if (ask_guest(launch, &forked, SETUP_TIMEOUT_MS, "clone", err) < 0)
		say("warning: commits may still carry the name %s: %s", task->forked_from,
		    err->text);
	return start_on_used_disk(launch, err);
}

int launch_fork(struct launch *launch, struct err *err)
{
	AUTO(fork_point_free) struct fork_point point = FORK_POINT_INIT;
	struct task *task = launch->task;
	AUTO_FD int lock = -1;

	if (fork_take_snapshot(launch->places, task, &point, err) < 0)
		return -1;
	reset_outcome(task);
	task->created_s = time(NULL);
	lock = task_create(launch->places->state, task, err);
	if (lock < 0)
		return -1;
	if (boot_fork(launch, &point, lock, err) == 0)
		return 0;
	fail(launch, err);
	clear_failed_launch(launch, lock);
	return -1;
}

static int boot_and_save(const struct places *places, struct task *task, int lock,
			 struct control *control, struct err *err)
{
	AUTO(msg_free) struct msg rescue = { .type = GUEST_RESCUE };

	msg_add_list(&rescue, "limit", strv_array(&task->vm.limits));
	if (qemu_check(err) < 0 ||
	    control_launch(places, ROLE_RESCUE, task->name, lock, control, err) < 0 ||
	    control_call(control, &(struct msg){ .type = CONTROL_SHARE_BASE }, NULL, err) < 0 ||
	    control_call_guest(control, &rescue, NULL, MOUNT_TIMEOUT_MS, err) < 0)
		return -1;
	return saving_request_on(control, task, clock_deadline(GUEST_SAVE_TIMEOUT_MS), err);
}

int launch_rescue(const struct places *places, struct task *task, int lock, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	int result = boot_and_save(places, task, lock, &control, err);

	control_abandon(&control);
	if (result < 0)
		return -1;
	task->unsaved = false;
	str_replace(&task->save_error, NULL);
	return task_record_write(task, err);
}

void launch_free(struct launch *launch)
{
	secret_list_free(&launch->secrets);
	control_close(&launch->control);
}
