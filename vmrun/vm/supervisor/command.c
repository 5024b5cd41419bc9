#include "vmrun/vm/supervisor/command.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/text/say.h"
#include "vmrun/state/store/output_log.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/guest.h"
#include "vmrun/vm/supervisor/messages.h"
#include "vmrun/vm/supervisor/reports.h"
#include "vmrun/vm/supervisor/role.h"
#include "vmrun/vm/terminal/replay.h"

/* Each client keeps within one window, unless the guest acknowledges input that it never read. */
#define INPUT_BACKLOG_MAX (16 * SESSION_INPUT_WINDOW)
#define AUTOSAVE_TIMEOUT_MS 60000
#define EXIT_CODE_MAX 255

struct command {
	struct peer *guest; /* NULL once it has ended, and between two turns */
	bool started;       /* the guest has confirmed the launcher's command */
	bool awaits_answer; /* for this turn's command */
	struct msg setting; /* what every turn's request shares with the launcher's */
	struct msg size;    /* of the terminal, as it was last told */
	struct event *timeout;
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
	sup->command->awaits_answer = false;
	if (sup->command->started)
		return;
	sup->command->started = true;
	clients_broadcast(sup, msg);
	clients_on_ready(sup);
	start_autosave(sup);
	messages_on_running(sup);
}

static void take_output(struct supervisor *sup, const struct msg *msg)
{
	AUTO(buf_free) struct buf entry = { 0 };

	msg_encode(&entry, msg->type, msg->body.data, msg->body.len);
	log_write(&sup->command->log, entry.data, entry.len);
	replay_record(&sup->command->replay, msg);
	reports_on_output(sup, msg);
	clients_broadcast(sup, msg);
}

static void end_session(struct supervisor *sup)
{
	AUTO(msg_free) struct msg exited = { .type = SESSION_EXIT };

	msg_add_u64(&exited, "status", sup->task.exit_code);
	clients_broadcast(sup, &exited);
	ending_begin(sup, END_EXITED);
}

static void start_timeout(struct supervisor *sup)
{
	if (sup->task.timeout_ms > 0)
		timer_start(sup->command->timeout, sup->task.timeout_ms);
}

static int run_message(struct supervisor *sup, const struct prompt *message, struct err *err);

/* A save that failed is tried again at the end. Until then the work is on the disk. */
static void on_turn_saved(struct supervisor *sup, const struct msg *answer,
			  const struct err *failure)
{
	const struct prompt *message;
	struct err err;

	if (sup->phase != PHASE_READY)
		return;
	task_role_on_saved(sup, answer, failure);
	sup->task.unsaved = true;
	message = messages_begin_turn(sup);
	if (!message)
		end_session(sup);
	else if (run_message(sup, message, &err) < 0)
		fail_session(sup, err);
}

static void take_exit(struct supervisor *sup, const struct msg *msg)
{
	AUTO(msg_free) struct msg save = { .type = GUEST_SAVE };
	int status = (int)MIN(msg_get_u64(msg, "status", EXIT_CODE_MAX), EXIT_CODE_MAX);
	reports_on_exit(sup);

	sup->task.exit_code = status;
	hang_up(sup->command);
	messages_on_exit(sup, status);
	/* After a failure the others wait: they were written for a turn that succeeds. */
	if (status != 0 || sup->phase != PHASE_READY || !messages_have_next(sup)) {
		end_session(sup);
		return;
	}
	start_timeout(sup);
	reports_resume_work(sup);
	/* The agent's own record of the conversation is to outlast a crash too. */
	msg_add_u64(&save, "flush", 1);
	guest_call(sup, &save, GUEST_SAVE_TIMEOUT_MS, on_turn_saved);
}

/* Only these types go on to clients, so the guest cannot speak to them as the supervisor. */
static void on_message(void *context, const struct msg *msg)
{
	struct supervisor *sup = context;

	if (sup->phase == PHASE_ENDED)
		return;
	if (sup->command->awaits_answer)
		take_answer(sup, msg);
	else if (msg->type == SESSION_STDOUT || msg->type == SESSION_STDERR)
		take_output(sup, msg);
	else if (msg->type == SESSION_EXIT)
		take_exit(sup, msg);
	else if (msg->type == SESSION_REPORT)
		reports_take(sup, msg);
	else if (msg->type == SESSION_PASTED)
		messages_on_pasted(sup);
	else if (msg->type == SESSION_INPUT_TAKEN)
		clients_broadcast(sup, msg);
}

static void on_close(void *context, const struct err *why)
{
	fail_session(context, *why);
}

static void send_run(struct supervisor *sup, int stream, const struct msg *request)
{
	static const struct peer_ops ops = { on_message, on_close, NULL };
	AUTO(msg_free) struct msg run = { .type = GUEST_RUN };

	sup->command->guest = peer_new(sup->loop, stream, &ops, sup);
	sup->command->awaits_answer = true;
	buf_append(&run.body, buf_str(&request->body), request->body.len);
	msg_add_u64(&run, "reports", 1);
	peer_send(sup->command->guest, &run);
	/* Counted from now, since a guest could run the command and never confirm its start. */
	start_timeout(sup);
}

static int run_message(struct supervisor *sup, const struct prompt *message, struct err *err)
{
	const struct command *command = sup->command;
	AUTO(msg_free) struct msg request = { 0 };
	AUTO_FD int stream = guest_connect(sup, err);
	struct task *task = &sup->task;

	strv_free(&task->command);
	strv_extend(&task->command, strv_array(&message->command));
	str_replace(&task->prompt, NULL);
	task->message_id = message->id;
	task->is_interactive = false;
	task->exit_code = NO_EXIT_CODE;
	if (stream < 0 || role_store(sup, err) < 0)
		return -1;
	buf_append(&request.body, command->setting.body.data, command->setting.body.len);
	buf_append(&request.body, command->size.body.data, command->size.body.len);
	msg_add_list(&request, "arg", strv_array(&task->command));
	send_run(sup, take_fd(&stream), &request);
	/* The launcher's input was for its own command. */
	command_forward(sup, &(struct msg){ .type = SESSION_INPUT_END });
	return 0;
}

static void keep_for_later_turns(struct command *command, const struct msg *request)
{
	struct cursor fields = cursor_over(request->body.data, request->body.len);
	const char *field;

	while (cursor_string(&fields, &field)) {
		bool is_size = str_after(field, "rows=") || str_after(field, "cols=");

		if (!str_after(field, "arg="))
			buf_append(is_size ? &command->size.body : &command->setting.body, field,
				   strlen(field) + 1);
	}
}

int command_start(struct supervisor *sup, const struct msg *request, struct err *err)
{
	AUTO_FREE char *log_path = task_path(&sup->task, TASK_OUTPUT_LOG);
	AUTO_FREE struct command *command = xcalloc(1, sizeof(*command));
	AUTO_FD int stream = -1;

	if (sup->phase != PHASE_READY || sup->command)
		return err_set(err, "task %s cannot start a command now", sup->task.name);
	stream = guest_connect(sup, err);
	if (stream < 0 ||
	    output_log_open(&command->log, log_path, limit_get(LIMIT_LOG_SIZE), err) < 0 ||
	    reports_begin(sup, err) < 0 || messages_on_start(sup, err) < 0)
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
	command->timeout = evtimer_new(sup->loop, on_timeout, sup);
	keep_for_later_turns(command, request);
	sup->command = take_ptr(&command);
	send_run(sup, take_fd(&stream), request);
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

	if (msg->type == SESSION_RESIZE && sup->command && sup->command->replay.terminal) {
		msg_free(&sup->command->size);
		buf_append(&sup->command->size.body, msg->body.data, msg->body.len);
	}
	if (!command_is_running(sup)) {
		/* Between two turns there is no command to take a Ctrl-C. */
		if (msg->type == SESSION_SIGNAL)
			ending_begin(sup, END_STOPPED);
		return;
	}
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

bool command_is_interactive_agent(const struct supervisor *sup)
{
	return command_is_running(sup) && sup->command->started && sup->command->replay.terminal &&
	       sup->task.is_interactive;
}

bool command_has_started(const struct supervisor *sup)
{
	return sup->command && sup->command->started;
}
