#include "vmrun/supervisor/ending.h"

#include <signal.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/text/say.h"
#include "vmrun/control/protocol.h"
#include "vmrun/store/events.h"
#include "vmrun/store/task_record.h"
#include "vmrun/store/teardown.h"
#include "vmrun/supervisor/children.h"
#include "vmrun/supervisor/clients.h"
#include "vmrun/supervisor/command.h"
#include "vmrun/supervisor/guest.h"

/* Between asking the guest's processes to end and making them. */
#define GRACE_MS 5000
#define QUIESCE_TIMEOUT_MS (GRACE_MS + 25000)
#define POWEROFF_TIMEOUT_MS 120000
/* For a message or an exit that is already on its way. */
#define LINGER_MS 2000

enum step {
	STEP_NONE,
	STEP_QUIESCE,
	STEP_AWAIT_COMMAND,
	STEP_POWEROFF,
	STEP_AWAIT_CAUSE, /* a stream broke; the exit of QEMU or a worker would say why */
};

struct ending {
	enum step step;
	enum end_reason reason;
	struct event *linger;
};

static void set_error(struct supervisor *sup, const struct err *why)
{
	str_replace(&sup->task.error, why->text);
}

static void remove_leftovers(const struct task *task)
{
	AUTO_FREE char *socket = task_path(task, TASK_SOCKET);
	AUTO_FREE char *inboxes = task_path(task, TASK_INBOXES);
	struct err err;

	if (dir_remove(socket, &err) < 0 || dir_remove(inboxes, &err) < 0)
		say("%s", err.text);
}

/* Returns 1 if the task is discarded, 0 if it stays, or -1. */
static int close_record(struct supervisor *sup, struct err *err)
{
	static const enum task_state states[] = {
		[END_EXITED] = TASK_EXITED,     [END_STOPPED] = TASK_STOPPED,
		[END_TIMED_OUT] = TASK_STOPPED, [END_ABANDONED] = TASK_STOPPED,
		[END_FAILED] = TASK_CRASHED,
	};
	enum end_reason reason = sup->ending->reason;
	struct task *task = &sup->task;

	task->state = states[reason];
	task->exit_code = reason == END_TIMED_OUT ? EXIT_TIMED_OUT : task->exit_code;
	task->ended_s = time(NULL);
	task->supervisor_pid = task->qemu_pid = 0;
	events_write_end(sup->event_log.fd, task);

	/* A launcher that is still there clears a failed launch away itself, once it is done. */
	if (reason == END_ABANDONED && !task->launched)
		return teardown_purge(task, err) < 0 ? -1 : 1;
	if (task_record_write(task, err) < 0)
		return -1;
	if (!task->discard_at_end || reason == END_FAILED)
		return 0;
	return teardown_discard(task, err) < 0 ? -1 : 1;
}

static void finish(struct supervisor *sup)
{
	AUTO(msg_free) struct msg farewell = { .type = CONTROL_ENDED };
	struct err err;
	int discarded;

	sup->phase = PHASE_ENDED;
	evtimer_del(sup->ending->linger);
	msg_add_u64(&farewell, "pid", sup->task.supervisor_pid);
	children_kill_all(sup);
	remove_leftovers(&sup->task);
	discarded = close_record(sup, &err);
	if (discarded < 0 && !sup->task.error)
		set_error(sup, &err);
	close(SUPERVISOR_LOCK_FD);

	msg_add_u64(&farewell, "timed_out", sup->ending->reason == END_TIMED_OUT);
	msg_add_u64(&farewell, "discarded", discarded > 0);
	if (sup->task.exit_code != NO_EXIT_CODE)
		msg_add_u64(&farewell, "exit_code", sup->task.exit_code);
	if (sup->task.error)
		msg_add(&farewell, "error", sup->task.error);
	clients_dismiss(sup, &farewell);
}

static void linger(struct supervisor *sup, enum step step)
{
	sup->ending->step = step;
	timer_start(sup->ending->linger, LINGER_MS);
}

static void give_up(struct supervisor *sup, const struct err *failure)
{
	sup->ending->reason = END_FAILED;
	if (!sup->task.error)
		set_error(sup, failure);
	linger(sup, STEP_AWAIT_CAUSE);
}

static void on_powered_off(struct supervisor *sup, const struct err *failure)
{
	if (failure)
		give_up(sup, failure);
	else
		finish(sup);
}

static void power_off(struct supervisor *sup)
{
	evtimer_del(sup->ending->linger);
	sup->ending->step = STEP_POWEROFF;
	/* A disk that is about to go need not be left clean. */
	if (sup->task.discard_at_end && sup->ending->reason != END_FAILED)
		finish(sup);
	else
		guest_call(sup, &(struct msg){ .type = GUEST_POWEROFF }, POWEROFF_TIMEOUT_MS,
			   on_powered_off);
}

static void on_quiet(struct supervisor *sup, const struct err *failure)
{
	if (failure)
		give_up(sup, failure);
	else if (command_is_running(sup))
		linger(sup, STEP_AWAIT_COMMAND);
	else
		power_off(sup);
}

static void on_lingered(evutil_socket_t fd, short what, void *context)
{
	struct supervisor *sup = context;

	(void)fd;
	(void)what;
	if (sup->ending->step == STEP_AWAIT_COMMAND)
		power_off(sup);
	else
		finish(sup);
}

static void on_sigterm(evutil_socket_t signal, short what, void *context)
{
	(void)signal;
	(void)what;
	ending_begin(context, END_STOPPED);
}

void ending_init(struct supervisor *sup)
{
	sup->ending = xcalloc(1, sizeof(*sup->ending));
	sup->ending->linger = evtimer_new(sup->loop, on_lingered, sup);
	evsignal_add(evsignal_new(sup->loop, SIGTERM, on_sigterm, sup), NULL);
}

void ending_begin(struct supervisor *sup, enum end_reason reason)
{
	AUTO(msg_free) struct msg quiesce = { .type = GUEST_QUIESCE };
	struct ending *ending = sup->ending;

	if (sup->phase == PHASE_ENDING && ending->step == STEP_AWAIT_COMMAND &&
	    !command_is_running(sup))
		power_off(sup);
	if (sup->phase >= PHASE_ENDING)
		return;
	ending->reason = reason;
	if (sup->phase == PHASE_BOOTING || !sup->task.launched) {
		finish(sup);
		return;
	}
	sup->phase = PHASE_ENDING;
	ending->step = STEP_QUIESCE;
	command_pace(sup);
	msg_add_u64(&quiesce, "grace_ms", GRACE_MS);
	guest_call(sup, &quiesce, QUIESCE_TIMEOUT_MS, on_quiet);
}

void ending_lose_command(struct supervisor *sup, const struct err *why)
{
	if (sup->phase < PHASE_ENDING)
		set_error(sup, why);
	ending_begin(sup, END_FAILED);
}

void ending_fail(struct supervisor *sup, const struct err *why)
{
	if (sup->phase == PHASE_ENDED)
		return;
	sup->ending->reason = END_FAILED;
	set_error(sup, why);
	finish(sup);
}
