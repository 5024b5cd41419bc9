#include "vmrun/vm/supervisor/command.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"
#include "common/text/say.h"
#include "vmrun/state/store/output_log.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/guest.h"
#include "vmrun/vm/supervisor/reports.h"
#include "vmrun/vm/supervisor/role.h"
#include "vmrun/vm/terminal/replay.h"

/* Each client keeps within one window, unless the guest acknowledges input that it never read. */
#define INPUT_BACKLOG_MAX (16 * SESSION_INPUT_WINDOW)
#define AUTOSAVE_TIMEOUT_MS 60000
#define EXIT_CODE_MAX 255

struct command {
	struct peer *guest; /* NULL once it has ended */
	bool started;
	uint64_t save_interval_ms;
	struct log log;
	struct replay replay;
};

static void hang_up(struct command *command)
{
	peer_free(take_ptr(&command->guest));
}

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	ending_time_out(context);
}

static void fail_session(struct supervisor *sup, struct err why)
{
	hang_up(sup->command);
	err_wrap(&why, "lost the task's command");
	ending_fail(sup, DAMAGE_SLIGHT, &why);
}

static void start_autosave(struct supervisor *sup)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_AUTOSAVE };

	msg_add_u64(&request, "interval_ms", sup->command->save_interval_ms);
	if (sup->command->save_interval_ms > 0)
		guest_call(sup, &request, AUTOSAVE_TIMEOUT_MS, NULL);
}

static void take_answer(struct supervisor *sup, const struct msg *msg)
{
	struct err err;

	if (msg_expect(msg, MSG_DONE, &err) < 0) {
		fail_session(sup, err);
		return;
	}
	sup->command->started = true;
	clients_broadcast(sup, msg);
	clients_on_ready(sup);
	start_autosave(sup);
}

static void take_output(struct supervisor *sup, const struct msg *msg)
{
	AUTO(buf_free) struct buf entry = { 0 };

	msg_encode(&entry, msg->type, msg->body.data, msg->body.len);
	log_write(&sup->command->log, entry.data, entry.len);
	replay_record(&sup->command->replay, msg);
	clients_broadcast(sup, msg);
}

static void take_exit(struct supervisor *sup, const struct msg *msg)
{
	sup->task.exit_code = (int)MIN(msg_get_u64(msg, "status", EXIT_CODE_MAX), EXIT_CODE_MAX);
	clients_broadcast(sup, msg);
	hang_up(sup->command);
	ending_begin(sup, END_EXITED);
}

/* Only these types go on to clients, so the guest cannot speak to them as the supervisor. */
static void on_message(void *context, const struct msg *msg)
{
	struct supervisor *sup = context;

	if (sup->phase == PHASE_ENDED)
		return;
	if (!sup->command->started)
		take_answer(sup, msg);
	else if (msg->type == SESSION_STDOUT || msg->type == SESSION_STDERR)
		take_output(sup, msg);
	else if (msg->type == SESSION_EXIT)
		take_exit(sup, msg);
	else if (msg->type == SESSION_REPORT)
		reports_take(sup, msg);
	else if (msg->type == SESSION_INPUT_TAKEN)
		clients_broadcast(sup, msg);
}

static void on_close(void *context, const struct err *why)
{
	fail_session(context, *why);
}

int command_start(struct supervisor *sup, const struct msg *request, struct err *err)
{
	static const struct peer_ops ops = { on_message, on_close, NULL };
	AUTO_FREE char *log_path = task_path(&sup->task, TASK_OUTPUT_LOG);
	AUTO_FREE struct command *command = xcalloc(1, sizeof(*command));
	AUTO_FD int stream = -1;

	if (sup->phase != PHASE_READY || sup->command)
		return err_set(err, "task %s cannot start a command now", sup->task.name);
	stream = guest_connect(sup, err);
	if (stream < 0 ||
	    output_log_open(&command->log, log_path, limit_get(LIMIT_LOG_SIZE), err) < 0 ||
	    reports_begin(sup, err) < 0)
		return -1;
	/*
	 * On disk before the command runs, so that no crash leaves work in a task that seems empty.
	 */
	sup->task.state = TASK_RUNNING;
	sup->task.launched = sup->vm.disk_has_work = true;
	sup->task.unsaved = true;
	if (role_store(sup, err) < 0)
		return -1;

	command->save_interval_ms = msg_get_u64(request, "save_interval_ms", 0);
	command->replay.terminal = msg_get(request, "rows") != NULL;
	command->guest = peer_new(sup->loop, take_fd(&stream), &ops, sup);
	peer_send(command->guest, &(struct msg){ .type = GUEST_RUN, .body = request->body });
	sup->command = take_ptr(&command);
	/* Counted from now, since a guest could run the command and never confirm its start. */
	if (sup->task.timeout_ms > 0)
		timer_start(evtimer_new(sup->loop, on_timeout, sup), sup->task.timeout_ms);
	return 0;
}

int command_attach(struct supervisor *sup, struct peer *client, struct err *err)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };
	AUTO(buf_free) struct buf recent = { 0 };
	struct cursor in;

	if (!command_has_started(sup)) {
		err_set(err, "the command of task %s has not started yet", sup->task.name);
		return err_hint(err, "Try again in a moment.");
	}
	msg_add_u64(&reply, "terminal", sup->command->replay.terminal);
	peer_send(client, &reply);
	/* A failed replay is no reason to refuse the client. */
	if (replay_play(&sup->command->replay, &recent, err) < 0)
		say("%s", err->text);
	in = cursor_over(recent.data, recent.len);
	while (msg_parse(&in, &reply, err) > 0)
		peer_send(client, &reply);
	return 0;
}

void command_forward(struct supervisor *sup, const struct msg *msg)
{
	struct err err;

	if (!command_is_running(sup))
		return;
	peer_send(sup->command->guest, msg);
	if (peer_backlog(sup->command->guest) > INPUT_BACKLOG_MAX) {
		err_set(&err, "the guest does not read the input that it acknowledges");
		fail_session(sup, err);
	}
}

void command_throttle(struct supervisor *sup)
{
	if (command_is_running(sup))
		peer_pause(sup->command->guest,
			   sup->phase == PHASE_READY && clients_are_behind(sup));
}

bool command_is_running(const struct supervisor *sup)
{
	return sup->phase != PHASE_ENDED && sup->command && sup->command->guest;
}

bool command_has_started(const struct supervisor *sup)
{
	return sup->command && sup->command->started;
}
