#include "vmrun/vm/supervisor/ending.h"

#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/state/store/shortage.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/children.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/command.h"
#include "vmrun/vm/supervisor/console.h"
#include "vmrun/vm/supervisor/guest.h"
#include "vmrun/vm/supervisor/reports.h"
#include "vmrun/vm/supervisor/role.h"
#include "vmrun/vm/supervisor/traffic_log.h"

/* Between asking the guest's processes to end and killing them. */
#define GRACE_MS 5000
#define QUIESCE_TIMEOUT_MS (GRACE_MS + 25000)
#define POWEROFF_TIMEOUT_MS 120000
#define CONSOLE_POWEROFF_TIMEOUT_MS 20000
/* From the task's time-out until its guest is told through the console to end, saved or not. */
#define OVERTIME_S 40
/* For a message or an exit that is already on its way. */
#define LINGER_MS 2000

enum step {
	STEP_NONE,
	STEP_QUIESCE,
	STEP_AWAIT_COMMAND,
	STEP_SAVE,
	STEP_POWEROFF,
	STEP_AWAIT_CAUSE, /* the guest has failed us; the exit of QEMU or a worker may say why */
	STEP_AWAIT_QEMU,  /* the guest was told through its console to end */
};

struct ending {
	enum step step;
	enum end_reason reason;
	struct event *timer;
	bool timed_out; /* the time-out has passed, even if it was not the first reason */
	bool cut_short; /* by the time-out, so QEMU's exit is no failure */
};

static void finish(struct supervisor *sup)
{
	AUTO(msg_free) struct msg ended = { .type = CONTROL_ENDED };
	struct err err;

	sup->phase = PHASE_ENDED;
	evtimer_del(sup->ending->timer);
	children_kill_all(sup);
	traffic_log_flush(sup);
	reports_flush(sup);
	if (teardown_scratch(sup->vm.dir, &err) < 0)
		say("%s", err.text);
	msg_add_u64(&ended, "pid", sup->vm.supervisor_pid);
	msg_add_u64(&ended, "timed_out", sup->ending->reason == END_TIMED_OUT);
	if (sup->error)
		msg_add(&ended, "error", sup->error);
	if (sup->role->on_ended)
		sup->role->on_ended(sup, sup->ending->reason, &ended);
	close(SUPERVISOR_LOCK_FD);
	clients_send_ended(sup, &ended);
}

static void await(struct supervisor *sup, enum step step, int timeout_ms)
{
	sup->ending->step = step;
	timer_start(sup->ending->timer, timeout_ms);
}

static void ask(struct supervisor *sup, enum step step, const struct msg *request, int timeout_ms,
		guest_answer_fn *on_answer)
{
	evtimer_del(sup->ending->timer);
	sup->ending->step = step;
	guest_call(sup, request, timeout_ms, on_answer);
}

static void power_off_by_console(struct supervisor *sup)
{
	sup->phase = PHASE_ENDING;
	console_type(sup, GUEST_CONSOLE_POWEROFF);
	await(sup, STEP_AWAIT_QEMU, CONSOLE_POWEROFF_TIMEOUT_MS);
}

static void cut_short(struct supervisor *sup)
{
	sup->ending->cut_short = true;
	if (sup->task.unsaved && !sup->task.save_error)
		sup->task.save_error =
			xstrdup("its time-out passed, and the guest was too slow to stop and save");
	power_off_by_console(sup);
}

static void give_up(struct supervisor *sup, const struct err *failure)
{
	if (sup->ending->timed_out && failure->code == ETIMEDOUT) {
		cut_short(sup);
		return;
	}
	sup->ending->reason = END_FAILED;
	if (!sup->error)
		sup->error = xstrdup(failure->text);
	await(sup, STEP_AWAIT_CAUSE, LINGER_MS);
}

static void on_powered_off(struct supervisor *sup, const struct msg *answer,
			   const struct err *failure)
{
	if (sup->ending->step != STEP_POWEROFF)
		return;
	if (answer)
		finish(sup);
	else
		give_up(sup, failure);
}

static void power_off(struct supervisor *sup)
{
	ask(sup, STEP_POWEROFF, &(struct msg){ .type = GUEST_POWEROFF }, POWEROFF_TIMEOUT_MS,
	    on_powered_off);
}

static void on_saved(struct supervisor *sup, const struct msg *answer, const struct err *failure)
{
	if (sup->ending->step != STEP_SAVE)
		return;
	task_role_on_saved(sup, answer, failure);
	/* A disk that is about to go need not be left clean. */
	if (task_role_will_discard(sup, sup->ending->reason))
		finish(sup);
	else
		power_off(sup);
}

static void save(struct supervisor *sup)
{
	ask(sup, STEP_SAVE, &(struct msg){ .type = GUEST_SAVE }, GUEST_SAVE_TIMEOUT_MS, on_saved);
}

static void on_processes_ended(struct supervisor *sup, const struct msg *answer,
			       const struct err *failure)
{
	if (sup->ending->step != STEP_QUIESCE)
		return;
	if (answer)
		shortage_note(&sup->task, answer);
	if (!answer)
		give_up(sup, failure);
	else if (!sup->command) /* Nothing has run, and the base store may not be shared yet. */
		power_off(sup);
	else if (command_is_running(sup))
		await(sup, STEP_AWAIT_COMMAND, LINGER_MS);
	else
		save(sup);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
	struct supervisor *sup = context;

	(void)fd;
	(void)what;
	if (sup->ending->step == STEP_AWAIT_COMMAND)
		save(sup);
	else if (sup->ending->step == STEP_AWAIT_CAUSE)
		power_off_by_console(sup);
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
	sup->ending->timer = evtimer_new(sup->loop, on_timer, sup);
	evsignal_add(evsignal_new(sup->loop, SIGTERM, on_sigterm, sup), NULL);
}

static bool has_nothing_to_lose(const struct supervisor *sup)
{
	return sup->phase == PHASE_BOOTING || !sup->vm.disk_has_work;
}

void ending_begin(struct supervisor *sup, enum end_reason reason)
{
	AUTO(msg_free) struct msg quiesce = { .type = GUEST_QUIESCE };

	if (sup->phase == PHASE_ENDING && sup->ending->step == STEP_AWAIT_COMMAND &&
	    !command_is_running(sup))
		save(sup);
	if (sup->phase >= PHASE_ENDING)
		return;
	sup->ending->reason = reason;
	if (has_nothing_to_lose(sup)) {
		finish(sup);
		return;
	}
	sup->phase = PHASE_ENDING;
	clients_on_ending(sup);
	command_throttle(sup);
	msg_add_u64(&quiesce, "grace_ms", GRACE_MS);
	ask(sup, STEP_QUIESCE, &quiesce, QUIESCE_TIMEOUT_MS, on_processes_ended);
}

static void on_overtime(evutil_socket_t fd, short what, void *context)
{
	struct supervisor *sup = context;

	(void)fd;
	(void)what;
	if (sup->phase != PHASE_ENDED && sup->ending->step != STEP_AWAIT_QEMU)
		cut_short(sup);
}

void ending_time_out(struct supervisor *sup)
{
	sup->ending->timed_out = true;
	timer_start(evtimer_new(sup->loop, on_overtime, sup), OVERTIME_S * UINT64_C(1000));
	ending_begin(sup, END_TIMED_OUT);
}

void ending_fail(struct supervisor *sup, enum damage damage, const struct err *why)
{
	/* We told the guest to power off: the cause is known, and QEMU's exit adds nothing. */
	bool cut_off = sup->ending->step == STEP_AWAIT_QEMU;

	if (sup->phase == PHASE_ENDED)
		return;
	if (damage == DAMAGE_SLIGHT) {
		if (sup->phase < PHASE_ENDING)
			str_replace(&sup->error, why->text);
		ending_begin(sup, END_FAILED);
		return;
	}
	if (!sup->ending->cut_short)
		sup->ending->reason = END_FAILED;
	if (!cut_off)
		str_replace(&sup->error, why->text);
	if (damage == DAMAGE_TOTAL || has_nothing_to_lose(sup)) {
		finish(sup);
	} else if (!cut_off) {
		power_off_by_console(sup);
	}
}
