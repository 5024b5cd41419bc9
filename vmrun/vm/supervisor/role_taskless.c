/*
 * The roles of a VM that has no task: standing by, and building a layer.
 *
 * Until it is claimed, a standby VM has no share, no network and no git service. Afterwards nothing
 * tells it from a VM that was booted for its task.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/unix_socket.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/guest.h"
#include "vmrun/vm/supervisor/role.h"

#define GUEST_TIMEOUT_MS 120000
/* A claimant sends its request as soon as it has connected. */
#define CLAIM_TIMEOUT_MS 5000
#define SEED_BYTES 32

struct standby {
	int launcher; /* closed once it has been told that the guest is ready */
	struct event *listening;
	struct event *idle_timer;

	/* The claim, while the guest is being reseeded. */
	int claimant;
	int task_lock;
	char *task_name;
};

static int read_description(struct supervisor *sup, const char *dir, struct err *err)
{
	return vm_read(dir, &sup->vm, err);
}

static int store_description(struct supervisor *sup, struct err *err)
{
	return vm_write(&sup->vm, err);
}

static void remove_folder(const struct supervisor *sup)
{
	struct err err;

	if (dir_remove(sup->vm.dir, &err) < 0)
		say("%s", err.text);
}

static void notify(int sock, const struct msg *msg)
{
	struct err ignored;

	if (sock >= 0)
		channel_send(sock, msg, &ignored);
}

static void standby_free(struct standby *standby)
{
	close(event_get_fd(standby->listening));
	event_free(standby->listening);
	event_free(standby->idle_timer);
	close_fd(&standby->task_lock);
	free(standby->task_name);
	free(standby);
}

static int move_file(const struct supervisor *sup, const char *file, struct err *err)
{
	AUTO_FREE char *old = vm_path(&sup->vm, file);
	AUTO_FREE char *new = task_path(&sup->task, file);

	return rename(old, new) < 0 ? err_sys(err, "cannot move %s", old) : 0;
}

/* QEMU has the disk through a mount and the workers have the logs open, so they do not notice. */
static int move_files_to_task(struct supervisor *sup, struct err *err)
{
	if (move_file(sup, VM_SCRATCH, err) < 0 || move_file(sup, VM_DISK, err) < 0 ||
	    log_move(&sup->host_log, sup->task.dir, err) < 0 ||
	    log_move(&sup->console_log, sup->task.dir, err) < 0)
		return -1;
	log_close(&sup->event_log);
	return events_open(&sup->event_log, sup->task.dir, err);
}

/* At every step we listen in one folder or the other, so a claimant that gives up can kill us. */
static int take_task(struct supervisor *sup, struct err *err)
{
	if (task_record_read(sup->places.state, sup->standby->task_name, &sup->task, err) < 0 ||
	    move_files_to_task(sup, err) < 0 || clients_listen(sup, err) < 0 ||
	    task_role.store(sup, err) < 0)
		return -1;
	remove_folder(sup);
	sup->role = &task_role;
	task_role_adopt(sup);
	dup3(sup->standby->task_lock, SUPERVISOR_LOCK_FD, O_CLOEXEC);
	return 0;
}

static void on_reseeded(struct supervisor *sup, const struct msg *answer, const struct err *failure)
{
	int claimant = sup->standby->claimant;
	struct err err;

	if (!answer || take_task(sup, &err) < 0) {
		ending_fail(sup, DAMAGE_TOTAL, answer ? &err : failure);
		return;
	}
	standby_free(take_ptr(&sup->standby));
	events_write_boot(sup->event_log.fd, &sup->task);
	events_write(sup->event_log.fd, "standby", json_object());
	notify(claimant, &(struct msg){ .type = MSG_DONE });
	clients_add_launcher(sup, claimant);
}

/* The answer also shows that the guest is alive, while the claimant can still boot another VM. */
static void reseed(struct supervisor *sup)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_RESEED };
	AUTO(buf_free) struct buf seed = { 0 };
	uint8_t bytes[SEED_BYTES];

	arc4random_buf(bytes, sizeof(bytes));
	for (size_t i = 0; i < sizeof(bytes); i++)
		buf_printf(&seed, "%02x", bytes[i]);
	msg_add(&request, "seed", buf_str(&seed));
	guest_call(sup, &request, GUEST_TIMEOUT_MS, on_reseeded);
}

/* Only the user can connect: the folder is private. */
static void on_connect(evutil_socket_t listener, short what, void *context)
{
	struct supervisor *sup = context;
	struct standby *standby = sup->standby;
	AUTO(msg_free) struct msg claim = { 0 };
	AUTO_FD int sock = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	AUTO_FD int lock = -1;
	struct err ignored;

	(void)what;
	if (sock < 0 || channel_recv_fd(sock, &claim, &lock, CLAIM_TIMEOUT_MS, &ignored) < 0 ||
	    claim.type != CONTROL_CLAIM || lock < 0 || !msg_get(&claim, "task"))
		return;
	event_del(standby->listening);
	evtimer_del(standby->idle_timer);
	standby->claimant = take_fd(&sock);
	standby->task_lock = take_fd(&lock);
	standby->task_name = xstrdup(msg_get(&claim, "task"));
	reseed(sup);
}

static void on_idle(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	ending_begin(context, END_TIMED_OUT);
}

static void on_warm(struct supervisor *sup, const struct msg *answer, const struct err *failure)
{
	struct standby *standby = sup->standby;
	struct err err;

	sup->vm.ready = true;
	if (!answer || vm_write(&sup->vm, &err) < 0) {
		ending_fail(sup, DAMAGE_TOTAL, answer ? &err : failure);
		return;
	}
	event_add(standby->listening, NULL);
	timer_start(standby->idle_timer, sup->vm.idle_ms);
	notify(standby->launcher, &(struct msg){ .type = MSG_DONE });
	close_fd(&standby->launcher);
}

static void warm_up(struct supervisor *sup)
{
	guest_call(sup, &(struct msg){ .type = GUEST_WARM_UP }, GUEST_TIMEOUT_MS, on_warm);
}

/* Connections wait in the socket's backlog until the guest is warm. */
static int listen_for_claim(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *path = vm_path(&sup->vm, VM_SOCKET);
	int listener = socket_listen(path, err);

	if (listener < 0)
		return -1;
	sup->standby = xcalloc(1, sizeof(*sup->standby));
	*sup->standby = (struct standby){
		.launcher = SUPERVISOR_LAUNCHER_FD,
		.listening = event_new(sup->loop, listener, EV_READ | EV_PERSIST, on_connect, sup),
		.idle_timer = evtimer_new(sup->loop, on_idle, sup),
	};
	notify(sup->standby->launcher, &(struct msg){ .type = MSG_DONE });
	return 0;
}

static void end_unclaimed(struct supervisor *sup, enum end_reason reason, struct msg *ended)
{
	(void)reason;
	remove_folder(sup);
	notify(sup->standby->launcher, ended);
}

const struct role standby_role = {
	.name = ROLE_STANDBY,
	.describe = read_description,
	.take_launcher = listen_for_claim,
	.on_guest_ready = warm_up,
	.store = store_description,
	.on_ended = end_unclaimed,
};

static void end_build(struct supervisor *sup, enum end_reason reason, struct msg *ended)
{
	(void)ended;
	if (reason == END_ABANDONED)
		remove_folder(sup);
}

const struct role build_role = {
	.name = ROLE_BUILD,
	.describe = read_description,
	.store = store_description,
	.on_ended = end_build,
};
