#include "vmrun/vm/supervisor/standby.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/control/socket.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/console.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/guest.h"

#define GUEST_TIMEOUT_MS 120000
/* A launcher sends its claim as soon as it has connected. */
#define CLAIM_TIMEOUT_MS 5000
#define SEED_BYTES 32

struct standby {
	int starter;
	struct event *listening;
	struct event *idle_timer;

	/* The claim, while the guest is being reseeded. */
	int launcher;
	int lock;
	char *name;
};

static void tell(int sock, const struct msg *news)
{
	struct err ignored;

	if (sock >= 0)
		channel_send(sock, news, &ignored);
}

static void standby_free(struct standby *standby)
{
	close(event_get_fd(standby->listening));
	event_free(standby->listening);
	event_free(standby->idle_timer);
	close_fd(&standby->lock);
	free(standby->name);
	free(standby);
}

static int move_file(const struct task *from, const struct task *to, const char *file,
		     struct err *err)
{
	AUTO_FREE char *old = task_path(from, file);
	AUTO_FREE char *new = task_path(to, file);

	return rename(old, new) < 0 ? err_sys(err, "cannot move %s", old) : 0;
}

/* QEMU has the disk through a mount, and the workers have the logs open, so none of them notices.
 */
static int move_files(struct supervisor *sup, const struct task *task, struct err *err)
{
	AUTO_FREE char *host_log = task_path(task, TASK_HOST_LOG);

	if (move_file(&sup->task, task, TASK_SCRATCH, err) < 0 ||
	    move_file(&sup->task, task, TASK_DISK, err) < 0 ||
	    log_move(&sup->host_log, host_log, err) < 0 || console_move_log(sup, task, err) < 0)
		return -1;
	log_close(&sup->event_log);
	return events_open(&sup->event_log, task, err);
}

/* At every step we listen in one folder or the other, so a launcher that gives up can kill us. */
static int take_task(struct supervisor *sup, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	struct task blank = sup->task;
	int result;

	if (task_record_read(sup->places.state, sup->standby->name, &task, err) < 0 ||
	    move_files(sup, &task, err) < 0)
		return -1;
	task.supervisor_pid = blank.supervisor_pid;
	task.qemu_pid = blank.qemu_pid;
	sup->task = task;
	result = clients_listen(sup, err) < 0 ? -1 : task_record_write(&sup->task, err);
	if (result < 0) {
		sup->task = blank;
		return -1;
	}
	task = blank;
	if (dir_remove(blank.dir, err) < 0)
		say("%s", err->text);
	dup3(sup->standby->lock, SUPERVISOR_LOCK_FD, O_CLOEXEC);
	return 0;
}

static void on_reseeded(struct supervisor *sup, const struct msg *answer, const struct err *failure)
{
	int launcher = sup->standby->launcher;
	struct err err;

	if (!answer || take_task(sup, &err) < 0) {
		ending_fail(sup, DAMAGE_TOTAL, answer ? &err : failure);
		return;
	}
	standby_free(take_ptr(&sup->standby));
	events_write_boot(sup->event_log.fd, &sup->task);
	events_write(sup->event_log.fd, "standby", json_object());
	tell(launcher, &(struct msg){ .type = MSG_DONE });
	clients_add_launcher(sup, launcher);
}

/* Its answer also shows that the guest is still alive, while the launcher can yet boot another. */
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
	standby->launcher = take_fd(&sock);
	standby->lock = take_fd(&lock);
	standby->name = xstrdup(msg_get(&claim, "task"));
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

	sup->task.state = TASK_RUNNING;
	if (!answer || task_record_write(&sup->task, &err) < 0) {
		ending_fail(sup, DAMAGE_TOTAL, answer ? &err : failure);
		return;
	}
	event_add(standby->listening, NULL);
	timer_start(standby->idle_timer, sup->task.timeout_ms);
	tell(standby->starter, &(struct msg){ .type = MSG_DONE });
	close_fd(&standby->starter);
}

void standby_init(struct supervisor *sup, int starter)
{
	sup->standby = xcalloc(1, sizeof(*sup->standby));
	*sup->standby = (struct standby){ .starter = starter, .launcher = -1, .lock = -1 };
}

int standby_listen(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *path = task_path(&sup->task, TASK_SOCKET);
	struct standby *standby = sup->standby;
	int listener = socket_listen(path, err);

	if (listener < 0)
		return -1;
	standby->listening = event_new(sup->loop, listener, EV_READ | EV_PERSIST, on_connect, sup);
	standby->idle_timer = evtimer_new(sup->loop, on_idle, sup);
	tell(standby->starter, &(struct msg){ .type = MSG_DONE });
	return 0;
}

void standby_warm_up(struct supervisor *sup)
{
	guest_call(sup, &(struct msg){ .type = GUEST_WARM_UP }, GUEST_TIMEOUT_MS, on_warm);
}

void standby_vanish(struct supervisor *sup)
{
	AUTO(msg_free) struct msg farewell = { .type = CONTROL_ENDED };
	struct err err;

	if (dir_remove(sup->task.dir, &err) < 0)
		say("%s", err.text);
	if (sup->task.error)
		msg_add(&farewell, "error", sup->task.error);
	tell(sup->standby->starter, &farewell);
	event_base_loopbreak(sup->loop);
}
