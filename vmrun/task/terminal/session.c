#include "vmrun/task/terminal/session.h"

#include <limits.h>
#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "vmrun/task/terminal/detach_key.h"
#include "vmrun/task/terminal/screen.h"
#include "vmrun/task/terminal/signals.h"
#include "vmrun/task/terminal/tty.h"

/* From a message's first byte to its last. */
#define MESSAGE_TIMEOUT_MS 60000
#define EXIT_CODE_MAX 255
/* Leaves room in the window for keys that were held back, and come out with later ones. */
#define INPUT_UNTAKEN_MAX (SESSION_INPUT_WINDOW - DETACH_KEY_HELD_MAX)

struct relay {
	int stream;
	enum session_mode mode;
	struct signals signals;
	struct tty_settings tty;
	struct screen screen;

	struct key_scanner keys;
	bool input_open;
	uint64_t input_untaken;

	struct msg output; /* the message being written */
	size_t output_done;
	bool output_closed[STDERR_FILENO + 1];

	bool over;
	struct session_end *end;
};

static bool is_on_terminal(const struct relay *relay)
{
	return relay->mode != SESSION_ON_PIPES && relay->mode != SESSION_WATCH_ONLY;
}

static bool has_detach_key(const struct relay *relay)
{
	return relay->mode == SESSION_ON_TERMINAL || relay->mode == SESSION_BACK_ON_TERMINAL;
}

/* A stream that has broken is reported by the reading side, after its last messages. */
static void tell(const struct relay *relay, const struct msg *msg)
{
	struct err ignored;

	channel_send(relay->stream, msg, &ignored);
}

static void tell_number(const struct relay *relay, uint32_t type, const char *key, uint64_t value)
{
	AUTO(msg_free) struct msg msg = { .type = type };

	msg_add_u64(&msg, key, value);
	tell(relay, &msg);
}

static void tell_size(const struct relay *relay)
{
	AUTO(msg_free) struct msg msg = { .type = SESSION_RESIZE };

	tty_add_size(&msg);
	tell(relay, &msg);
}

/* cause is the signal that made us leave, or 0 if the user asked to. */
static void detach(struct relay *relay, int cause)
{
	relay->end->status = cause ? 128 + cause : 0;
	relay->end->kind = SESSION_DETACHED;
	relay->over = true;
}

static void on_signal(struct relay *relay)
{
	int number = signals_take(&relay->signals);

	if (number == 0)
		return;
	if (number == SIGWINCH)
		tell_size(relay);
	else if (number == SIGHUP || relay->mode != SESSION_ON_PIPES)
		detach(relay, number);
	else
		tell_number(relay, SESSION_SIGNAL, "signal", number);
}

static void take_out_detach_key(struct relay *relay, struct buf *input)
{
	AUTO(buf_free) struct buf typed = *input;

	*input = (struct buf){ 0 };
	if (detach_key_scan(&relay->keys, typed.data, typed.len, input))
		detach(relay, 0);
}

static void on_input(struct relay *relay)
{
	AUTO(msg_free) struct msg msg = { .type = SESSION_INPUT };
	size_t room = MIN(SESSION_CHUNK_MAX, INPUT_UNTAKEN_MAX - relay->input_untaken);
	ssize_t n = fd_read_some(STDIN_FILENO, &msg.body, room);

	if (n < 0 && errno == EAGAIN)
		return;
	if (n > 0) {
		if (has_detach_key(relay))
			take_out_detach_key(relay, &msg.body);
		relay->input_untaken += msg.body.len;
		if (msg.body.len > 0)
			tell(relay, &msg);
	} else if (is_on_terminal(relay)) {
		detach(relay, SIGHUP);
	} else {
		relay->input_open = false;
		tell(relay, &(struct msg){ .type = SESSION_INPUT_END });
	}
}

static int output_fd(const struct relay *relay)
{
	return relay->output.type == SESSION_STDERR ? STDERR_FILENO : STDOUT_FILENO;
}

static bool output_is_pending(const struct relay *relay)
{
	return relay->output_done < relay->output.body.len &&
	       !relay->output_closed[output_fd(relay)];
}

static int on_output_ready(struct relay *relay, struct err *err)
{
	const struct buf *bytes = &relay->output.body;
	int fd = output_fd(relay);
	/* Other processes share fd, so it stays blocking. After poll(), PIPE_BUF bytes fit. */
	ssize_t n = write(fd, bytes->data + relay->output_done,
			  MIN(bytes->len - relay->output_done, PIPE_BUF));

	if (n >= 0) {
		screen_note(&relay->screen, fd, bytes->data + relay->output_done, n);
		relay->output_done += n;
	} else if ((errno == EIO && relay->screen.is_filtered[fd]) ||
		   (errno == EPIPE && relay->mode == SESSION_WATCH_ONLY)) {
		detach(relay, SIGHUP);
	} else if (errno == EPIPE) {
		relay->output_closed[fd] = relay->end->output_lost = true;
		tell_number(relay, SESSION_OUTPUT_CLOSED, "fd", fd);
	} else if (errno != EAGAIN && errno != EINTR) {
		return err_sys(err, "cannot write the command's output");
	}
	return 0;
}

static int on_message(struct relay *relay, struct err *err)
{
	struct msg *msg = &relay->output;

	if (channel_recv(relay->stream, msg, MESSAGE_TIMEOUT_MS, err) < 0)
		return -1;
	relay->output_done = msg->body.len;
	switch (msg->type) {
	case SESSION_STDOUT:
	case SESSION_STDERR:
		relay->output_done = 0;
		return screen_filter(&relay->screen, output_fd(relay), &msg->body, err);
	case SESSION_INPUT_TAKEN:
		/* It may be for the input of someone else who has joined. */
		relay->input_untaken -= MIN(msg_get_u64(msg, "len", 0), relay->input_untaken);
		break;
	case SESSION_EXIT:
		relay->end->kind = SESSION_EXITED;
		relay->end->status =
			(int)MIN(msg_get_u64(msg, "status", EXIT_CODE_MAX), EXIT_CODE_MAX);
		relay->over = true;
		break;
	default:
		relay->end->kind = SESSION_INTERRUPTED;
		relay->end->last = *msg;
		*msg = (struct msg){ 0 };
		relay->over = true;
	}
	return 0;
}

static int step(struct relay *relay, struct err *err)
{
	bool wants_input = relay->input_open && relay->input_untaken < INPUT_UNTAKEN_MAX;
	bool writing = output_is_pending(relay);
	struct pollfd watch[] = {
		{ .fd = relay->signals.fd, .events = POLLIN },
		{ .fd = wants_input ? STDIN_FILENO : -1, .events = POLLIN },
		{ .fd = writing ? output_fd(relay) : relay->stream,
		  .events = writing ? POLLOUT : POLLIN },
	};

	if (poll(watch, ARRAY_LEN(watch), NO_TIMEOUT) < 0 && errno != EINTR)
		return err_sys(err, "cannot wait for the command");
	if (watch[0].revents)
		on_signal(relay);
	if (watch[1].revents && !relay->over)
		on_input(relay);
	if (watch[2].revents && !relay->over)
		return writing ? on_output_ready(relay, err) : on_message(relay, err);
	return 0;
}

static int take_terminal(struct relay *relay, struct err *err)
{
	if (has_detach_key(relay))
		say("to detach and leave the task running, press " DETACH_KEY_NAME);
	if (tty_make_raw(&relay->tty, err) < 0)
		return -1;
	/* The window may have changed since the command was asked for. */
	tell_size(relay);
	if (relay->mode == SESSION_BACK_ON_TERMINAL)
		tell(relay, &(struct msg){ .type = SESSION_REDRAW });
	return 0;
}

static void relay_close(struct relay *relay)
{
	bool exited = relay->over && relay->end->kind == SESSION_EXITED;

	screen_close(&relay->screen, !exited);
	tty_restore(&relay->tty);
	signals_release(&relay->signals);
	msg_free(&relay->output);
}

int session_relay(int stream, enum session_mode mode, struct session_end *end, struct err *err)
{
	AUTO(relay_close)
	struct relay relay = {
		.stream = stream,
		.mode = mode,
		.signals = SIGNALS_INIT,
		.input_open = mode != SESSION_WATCH_ONLY,
		.end = end,
	};

	*end = (struct session_end){ 0 };
	screen_init(&relay.screen, is_on_terminal(&relay) ? SCREEN_INTERACTIVE : SCREEN_WATCHED);
	/* In the background, reading the terminal then ends the input instead of stopping us. */
	signal(SIGTTIN, SIG_IGN);
	if (signals_catch(&relay.signals, is_on_terminal(&relay), err) < 0 ||
	    (is_on_terminal(&relay) && take_terminal(&relay, err) < 0))
		return -1;
	while (!relay.over)
		if (step(&relay, err) < 0)
			return -1;
	return 0;
}
