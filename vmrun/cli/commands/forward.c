/* Serves a guest's port on this machine's loopback, or the reverse. Trusts no guest. */
#include <poll.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/loopback.h"
#include "common/os/stream_relay.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/launch/away/queue.h"

#define FREE_PORT_TRIES 16
#define ANSWER_BYTES_MAX (2 * ERR_TEXT_MAX)
#define END_TIMEOUT_MS 10000
#define LISTEN_TIMEOUT_MS 60000

struct forward {
	uint16_t host_port; /* 0 to take any free port */
	uint16_t guest_port;
	struct stream_relay relay;
	struct control control;
	bool complained; /* a failure was printed, and no connection has worked since */
};

static void forward_close(struct forward *forward)
{
	stream_relay_close(&forward->relay);
	control_close(&forward->control);
}

static bool parse_port(const char *text, uint16_t *port)
{
	uint64_t number;

	if (!units_parse_u64(text, &number) || number > UINT16_MAX)
		return false;
	*port = number;
	return true;
}

/* Takes "[HOSTPORT:]PORT". */
static int forward_parse(const char *text, struct forward *out, struct err *err)
{
	const char *colon = strchr(text, ':');
	AUTO_FREE char *first = xstrndup(text, strcspn(text, ":"));

	if (parse_port(first, &out->host_port) &&
	    parse_port(colon ? colon + 1 : text, &out->guest_port) && out->guest_port != 0)
		return 0;
	err_format(err, 0, "'%s' is not PORT or HOSTPORT:PORT", text);
	return err_hint(err, "Ports go from 1 to %d. A HOSTPORT of 0 picks a free one.",
			UINT16_MAX);
}

/* Both or neither: "localhost" must not lead to someone else's server on the other address. */
static int listen_on_both(struct forward *forward, struct err *err)
{
	struct stream_relay *relay = &forward->relay;
	uint16_t port = forward->host_port;
	AUTO_FD int v4 = loopback_listen(AF_INET, &port, err);
	int v6 = v4 < 0 ? -1 : loopback_listen(AF_INET6, &port, err);

	if (v4 < 0 || (v6 < 0 && err->code == EADDRINUSE))
		return -1;
	relay->listeners[relay->listener_count++] = take_fd(&v4);
	if (v6 >= 0)
		relay->listeners[relay->listener_count++] = v6;
	forward->host_port = port;
	return 0;
}

/* Listens on 127.0.0.1, and on ::1 if the machine has it. Sets host_port if it was 0. */
static int forward_listen(struct forward *forward, struct err *err)
{
	for (int tries = forward->host_port == 0 ? FREE_PORT_TRIES : 1; tries > 0; tries--)
		if (listen_on_both(forward, err) == 0)
			return 0;
	return err_hint(err, "Name another as HOSTPORT:%u, or take a free one with 0:%u",
			forward->guest_port, forward->guest_port);
}

/* Prints only the first of a run of failures, since a browser retries many times. */
static int complain(struct forward *forward, const struct err *why)
{
	if (!forward->complained)
		say("%s", why->text);
	forward->complained = true;
	return -1;
}

/* The client's bytes may follow our request at once, since the guest reads nothing beyond it. */
static int dial_guest(void *context, size_t listener)
{
	struct forward *forward = context;
	AUTO(msg_free) struct msg request = { .type = GUEST_DIAL };
	struct err err;
	AUTO_FD int stream = control_open_guest(&forward->control, &err);

	(void)listener;
	msg_add_u64(&request, "port", forward->guest_port);
	if (stream < 0 || channel_send(stream, &request, &err) < 0)
		return complain(forward, &err);
	return take_fd(&stream);
}

/* Reads what has come of the answer, and nothing beyond it. Returns 1 once it is whole, 0 or -1. */
static int read_answer(int stream, struct buf *heard, struct msg *answer, struct err *err)
{
	for (;;) {
		struct cursor whole = cursor_over(heard->data, heard->len);
		struct cursor header = whole;
		int parsed = msg_parse(&whole, answer, err);
		uint32_t type;
		uint32_t len = 0;
		ssize_t n;

		if (parsed != 0)
			return parsed;
		if (msg_parse_header(&header, &type, &len, err) > 0 && len > ANSWER_BYTES_MAX)
			return err_set(err, "the guest's answer exceeds %d bytes",
				       ANSWER_BYTES_MAX);
		n = fd_read_some(stream, heard, MSG_HEADER_LEN + len - heard->len);
		if (n < 0 && errno == EAGAIN)
			return 0;
		if (n <= 0)
			return err_set(err, "the guest did not take a connection");
	}
}

static int await_answer(void *context, int stream, struct buf *heard)
{
	struct forward *forward = context;
	AUTO(msg_free) struct msg answer = { 0 };
	struct err err;
	int got = read_answer(stream, heard, &answer, &err);

	if (got == 0)
		return 0;
	if (got < 0 || msg_expect(&answer, MSG_DONE, &err) < 0)
		return complain(forward, &err);
	forward->complained = false;
	return 1;
}

static int run_forward(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(forward_close)
	struct forward forward = {
		.relay = { .dial = dial_guest, .greet = await_answer, .context = &forward },
		.control = CONTROL_INIT,
	};

	if (forward_parse(call->operands.items[1], &forward, err) < 0)
		return COMMAND_MISUSED;
	if (queue_await(&call->places, name, err) < 0 ||
	    control_connect(&call->places, name, &forward.control, err) < 0 ||
	    forward_listen(&forward, err) < 0)
		return -1;
	printf("http://127.0.0.1:%u/\n", forward.host_port);
	fflush(stdout);
	/* The supervisor's socket becomes readable only when the task has ended. */
	if (stream_relay_run(&forward.relay, forward.control.fd, err) < 0 ||
	    control_await_end(&forward.control, END_TIMEOUT_MS, err) < 0)
		return -1;
	say("task %s has ended", name);
	return 0;
}

/* Returns the stream for whose life the guest listens. The host's port is open for control's. */
static int open_reverse(struct control *control, struct port_map map, struct err *err)
{
	AUTO(msg_free) struct msg allow = { .type = CONTROL_REVERSE_FORWARD };
	AUTO(msg_free) struct msg request = { .type = GUEST_LISTEN };
	/* First, since it waits for a task that is still starting. */
	AUTO_FD int stream = control_open_guest(control, err);

	msg_add(&allow, "ports", port_map_text(map).text);
	msg_add_u64(&request, "port", map.guest);
	msg_add_u64(&request, "tied", 1);
	if (stream < 0 || control_call(control, &allow, NULL, err) < 0)
		return -1;
	if (channel_call(stream, &request, NULL, LISTEN_TIMEOUT_MS, err) < 0)
		return control_explain(control, err);
	return take_fd(&stream);
}

static int await_end(struct control *control, int stream, struct err *err)
{
	struct pollfd watch[] = { { control->fd, POLLIN, 0 }, { stream, POLLIN, 0 } };

	if (TEMP_FAILURE_RETRY(poll(watch, ARRAY_LEN(watch), NO_TIMEOUT)) < 0)
		return err_sys(err, "cannot wait for the task");
	if (control_await_end(control, END_TIMEOUT_MS, err) == 0)
		return 0;
	return err->code == ETIMEDOUT ? err_set(err, "the guest has stopped listening") : -1;
}

static int run_reverse(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO_FD int stream = -1;
	struct port_map map;

	if (port_map_parse(call->operands.items[1], &map, err) < 0)
		return COMMAND_MISUSED;
	if (control_connect(&call->places, name, &control, err) < 0)
		return -1;
	stream = open_reverse(&control, map, err);
	if (stream < 0)
		return -1;
	printf("127.0.0.1:%u\n", map.guest);
	fflush(stdout);
	if (await_end(&control, stream, err) < 0)
		return -1;
	say("task %s has ended", name);
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	return option_given(call, "reverse") ? run_reverse(call, err) : run_forward(call, err);
}

const struct command forward_command = {
	.name = "forward",
	.operands = "TASK [HOSTPORT:]PORT",
	.summary = "Reach a port of a running task on this machine's loopback",
	.details = "Prints the URL, and relays TCP until it is interrupted or the task ends.\n"
		   "HOSTPORT is PORT unless given; 0 picks a free one.\n"
		   "With --reverse, give [GUESTPORT:]HOSTPORT. It prints the address in the VM.\n",
	.options =
		(const struct option[]){
			{ "reverse", NULL, "Let the task reach a port of this machine's loopback",
			  0 },
			{ 0 },
		},
	.min_operands = 2,
	.max_operands = 2,
	.wants_live_task = true,
	.run = run,
};
