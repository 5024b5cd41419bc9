#include "images/guest/command/session.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/wire/guest.h"
#include "images/guest/command/command.h"
#include "images/guest/command/paste.h"
#include "images/guest/command/reports.h"
#include "images/guest/layout.h"

/* With this much unsent we stop reading output, and the command waits for the host. */
#define BACKLOG_MAX (2 * (size_t)SESSION_CHUNK_MAX)
#define RECEIVE_CHUNK (256 << 10)

/* More than the kernel buffers for a terminal, which has no way to tell how much it holds. */
#define TERMINAL_DRAIN_MAX (1 << 20)

/* More than the kernel queues for a socket. */
#define REPORTS_DRAIN_MAX 1024

/*
 * Many programs repaint only when they see a new size, so a redraw changes the size for this long.
 * It shrinks the terminal, since painting beyond the real screen would scroll it.
 */
#define REDRAW_MS 200

/* Bytes on their way to a descriptor that does not block. Add to them by appending to buf. */
struct queue {
	struct buf buf;
	size_t head; /* how much of buf has been written */
};

struct session {
	int sock;
	int reports; /* see reports.h; -1 unless this is the task's command */
	struct command command;

	struct buf received;   /* from the host: less than a whole message */
	struct queue to_host;  /* whole messages */
	struct queue input;    /* for the command */
	size_t input_taken;    /* not yet acknowledged */
	bool input_ended;      /* by the host; some may still be queued */
	bool redrawing;        /* the terminal is a row too short */
	int64_t redraw_end_ms; /* until then */
	struct paste paste;
};

static size_t queue_len(const struct queue *queue)
{
	return queue->buf.len - queue->head;
}

/* Writes what fd takes now and returns how much that was, or -1 if it will never take more. */
static ssize_t queue_flush(struct queue *queue, int fd)
{
	ssize_t n;

	if (queue_len(queue) == 0)
		return 0;
	n = write(fd, queue->buf.data + queue->head, queue_len(queue));
	if (n < 0)
		return errno == EAGAIN || errno == EINTR ? 0 : -1;
	queue->head += n;
	/* Moving the rest forward only now and then keeps the cost for each byte constant. */
	if (queue->head >= queue_len(queue)) {
		buf_consume(&queue->buf, queue->head);
		queue->head = 0;
	}
	return n;
}

static void queue_free(struct queue *queue)
{
	buf_free(&queue->buf);
	queue->head = 0;
}

static void session_free(struct session *session)
{
	command_close(&session->command);
	close_fd(&session->reports);
	buf_free(&session->received);
	paste_free(&session->paste);
	queue_free(&session->to_host);
	queue_free(&session->input);
}

static void post_number(struct session *session, uint32_t type, const char *key, uint64_t value)
{
	AUTO(msg_free) struct msg msg = { 0 };

	msg_add_u64(&msg, key, value);
	msg_encode(&session->to_host.buf, type, msg.body.data, msg.body.len);
}

/* Queues one chunk of standard output or error for the host, and returns its length. */
static size_t forward_output(struct session *session, int stream)
{
	static char chunk[SESSION_CHUNK_MAX];
	int *fd = &session->command.streams[stream];
	ssize_t n = *fd >= 0 ? read(*fd, chunk, sizeof(chunk)) : 0;

	if (n > 0) {
		if (session->command.terminal >= 0)
			paste_watch(&session->paste, chunk, n);
		msg_encode(&session->to_host.buf,
			   stream == STDOUT_FILENO ? SESSION_STDOUT : SESSION_STDERR, chunk, n);
		return n;
	}
	if (n == 0 || errno != EAGAIN)
		close_fd(fd);
	return 0;
}

/* Takes what the command left, but does not chase a background process that keeps writing. */
static void drain_output(struct session *session, int stream)
{
	int left = TERMINAL_DRAIN_MAX;
	size_t n;

	if (session->command.streams[stream] < 0)
		return;
	if (session->command.terminal < 0)
		ioctl(session->command.streams[stream], FIONREAD, &left);
	while (left > 0 && (n = forward_output(session, stream)) > 0)
		left -= (int)n;
}

static void drain_reports(struct session *session)
{
	for (int i = 0; i < REPORTS_DRAIN_MAX; i++)
		if (!reports_receive(session->reports, &session->to_host.buf))
			break;
	close_fd(&session->reports);
}

static void deliver_input(struct session *session)
{
	int *fd = &session->command.streams[STDIN_FILENO];
	ssize_t n = *fd >= 0 ? queue_flush(&session->input, *fd) : -1;

	if (n < 0) {
		session->input_taken += queue_len(&session->input);
		queue_free(&session->input);
	} else {
		session->input_taken += n;
	}
	if (n < 0 || (session->input_ended && queue_len(&session->input) == 0))
		close_fd(fd);
}

static void acknowledge_input(struct session *session)
{
	if (session->input_taken > 0)
		post_number(session, SESSION_INPUT_TAKEN, "len", session->input_taken);
	session->input_taken = 0;
}

static void set_redrawing(struct session *session, bool redrawing)
{
	if (redrawing != session->redrawing)
		command_add_rows(&session->command, redrawing ? -1 : 1);
	session->redrawing = redrawing;
	session->redraw_end_ms = clock_deadline(redrawing ? REDRAW_MS : NO_TIMEOUT);
}

static void advance_paste(struct session *session)
{
	if (clock_left_ms(paste_deadline(&session->paste)) == 0 &&
	    paste_step(&session->paste, session->command.terminal,
		       queue_len(&session->input) > 0 ||
			       paste_is_settling(&session->paste, "/proc/loadavg"),
		       &session->input.buf))
		msg_encode(&session->to_host.buf, SESSION_PASTED, NULL, 0);
}

static void handle_message(struct session *session, const struct msg *msg)
{
	struct command *command = &session->command;
	bool piped = command->terminal < 0;
	uint64_t number;

	switch (msg->type) {
	case SESSION_INPUT:
		buf_append(&session->input.buf, msg->body.data, msg->body.len);
		break;
	case SESSION_PASTE:
		paste_begin(&session->paste, msg_get(msg, "text") ?: "",
			    msg_get_u64(msg, "bracketed", 0));
		break;
	case SESSION_INPUT_END:
		session->input_ended = piped;
		break;
	case SESSION_RESIZE:
		set_redrawing(session, false);
		command_resize(command, msg);
		break;
	case SESSION_SIGNAL:
		number = msg_get_u64(msg, "signal", NSIG);
		if (number < NSIG)
			command_signal(command, (int)number);
		break;
	case SESSION_OUTPUT_CLOSED:
		number = msg_get_u64(msg, "fd", 0);
		if (piped && (number == STDOUT_FILENO || number == STDERR_FILENO))
			close_fd(&command->streams[number]);
		break;
	case SESSION_REDRAW:
		set_redrawing(session, true);
		break;
	default:
		break;
	}
}

/* Returns false if the host has hung up. */
static bool receive(struct session *session)
{
	ssize_t n = fd_read_some(session->sock, &session->received, RECEIVE_CHUNK);
	struct cursor cur = cursor_over(session->received.data, session->received.len);
	AUTO(msg_free) struct msg msg = { 0 };
	struct err ignored;
	int found;

	if (n <= 0)
		return n < 0 && errno == EAGAIN;
	while ((found = msg_parse(&cur, &msg, &ignored)) > 0)
		handle_message(session, &msg);
	buf_consume(&session->received, session->received.len - cur.left);
	return found == 0 &&
	       queue_len(&session->input) <= SESSION_INPUT_WINDOW + session->paste.len;
}

/* Waits until something can move, and moves it. Returns false if the host has hung up. */
static bool step(struct session *session)
{
	enum {
		WATCH_HOST = STDERR_FILENO + 1,
		WATCH_REPORTS,
		WATCH_EXIT
	};
	const int *streams = session->command.streams;
	size_t backlog = queue_len(&session->to_host);
	int64_t deadline = MIN(session->redraw_end_ms, paste_deadline(&session->paste));
	struct pollfd watch[] = {
		{ queue_len(&session->input) > 0 ? streams[STDIN_FILENO] : -1, POLLOUT, 0 },
		{ backlog < BACKLOG_MAX ? streams[STDOUT_FILENO] : -1, POLLIN, 0 },
		{ backlog < BACKLOG_MAX ? streams[STDERR_FILENO] : -1, POLLIN, 0 },
		[WATCH_HOST] = { session->sock, backlog > 0 ? POLLIN | POLLOUT : POLLIN, 0 },
		[WATCH_REPORTS] = { backlog < BACKLOG_MAX ? session->reports : -1, POLLIN, 0 },
		[WATCH_EXIT] = { session->command.pidfd, POLLIN, 0 },
	};

	if (poll(watch, ARRAY_LEN(watch), clock_left_ms(deadline)) < 0)
		return errno == EINTR || errno == ENOMEM;
	if ((watch[WATCH_HOST].revents & ~POLLOUT) && !receive(session))
		return false;
	deliver_input(session);
	acknowledge_input(session);
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		if (watch[stream].revents)
			forward_output(session, stream);
	if (watch[WATCH_REPORTS].revents)
		reports_receive(session->reports, &session->to_host.buf);
	if (session->redrawing && clock_left_ms(session->redraw_end_ms) == 0)
		set_redrawing(session, false);
	advance_paste(session);
	if (watch[WATCH_EXIT].revents)
		command_reap(&session->command);
	return queue_flush(&session->to_host, session->sock) >= 0;
}

static void finish(struct session *session)
{
	drain_output(session, STDOUT_FILENO);
	drain_output(session, STDERR_FILENO);
	drain_reports(session);
	command_close(&session->command);
	deliver_input(session);
	acknowledge_input(session);
	post_number(session, SESSION_EXIT, "status", session->command.status);

	/* Let the host close first: closing with unread input could lose our last output. */
	for (;;) {
		bool unsent = queue_len(&session->to_host) > 0;
		short events = unsent ? POLLIN | POLLOUT : POLLIN;

		if (!unsent)
			shutdown(session->sock, SHUT_WR);
		if (clock_wait_fd(session->sock, events, clock_deadline(NO_TIMEOUT)) < 0 ||
		    queue_flush(&session->to_host, session->sock) < 0 || !receive(session))
			return;
		queue_free(&session->input);
	}
}

int session_serve(int sock, const struct msg *request, const struct user *user, const char *repo,
		  struct err *err)
{
	AUTO(session_free)
	struct session session = {
		.sock = sock,
		.reports = -1,
		.command = COMMAND_INIT,
		.redraw_end_ms = clock_deadline(NO_TIMEOUT),
	};

	if (fd_set_nonblocking(sock) < 0)
		return err_sys(err, "cannot set up the connection");
	if (msg_get_u64(request, "reports", 0)) {
		session.reports = reports_listen(REPORT_SOCKET, err);
		if (session.reports < 0)
			return -1;
	}
	if (command_start(&session.command, request, user, repo, err) < 0)
		return -1;
	msg_encode(&session.to_host.buf, MSG_DONE, NULL, 0);
	while (session.command.pid > 0)
		if (!step(&session))
			return 0;
	finish(&session);
	return 0;
}
