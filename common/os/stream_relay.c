#include "common/os/switchboard.h"

#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/pump.h"

/* In one turn of the loop, so that a crowd at the door does not hold up those inside. */
#define ACCEPTS_MAX 16
#define ACCEPT_RETRY_MS 100

#define WATCHES_MAX (SWITCHBOARD_CALLS_MAX * PUMP_DIRECTIONS + SWITCHBOARD_LISTENERS_MAX + 1)

struct call {
	struct pump pump;
	struct buf heard;
	bool greeted;
};

struct traffic {
	const struct switchboard *board;
	struct call calls[SWITCHBOARD_CALLS_MAX];
	size_t call_count;
	bool starved; /* of descriptors or memory, so that a listener stays readable in vain */
};

static void hang_up(struct traffic *traffic, struct call *call)
{
	for (int i = 0; i < PUMP_DIRECTIONS; i++)
		close(call->pump.flows[i].from);
	pump_free(&call->pump);
	buf_free(&call->heard);
	*call = traffic->calls[--traffic->call_count];
}

static void traffic_free(struct traffic *traffic)
{
	while (traffic->call_count > 0)
		hang_up(traffic, &traffic->calls[0]);
}

static void accept_calls(struct traffic *traffic, size_t listener)
{
	const struct switchboard *board = traffic->board;

	for (int i = 0; i < ACCEPTS_MAX && traffic->call_count < SWITCHBOARD_CALLS_MAX; i++) {
		AUTO_FD int near = accept4(board->listeners[listener], NULL, NULL,
					   SOCK_CLOEXEC | SOCK_NONBLOCK);
		AUTO_FD int far = -1;

		if (near < 0) {
			traffic->starved |= errno != EAGAIN && errno != ECONNABORTED;
			return;
		}
		far = board->dial(board->context, listener);
		if (far >= 0 && fd_set_nonblocking(far) == 0)
			traffic->calls[traffic->call_count++] = (struct call){
				.pump = pump_between(take_fd(&near), take_fd(&far)),
			};
	}
}

/* Returns whether the call goes on. */
static bool advance_call(const struct switchboard *board, struct call *call, struct pollfd *watch)
{
	if (!call->greeted && watch[PUMP_BACK].revents) {
		int verdict = board->greet(board->context, watch[PUMP_BACK].fd, &call->heard);

		if (verdict < 0)
			return false;
		call->greeted = verdict > 0;
		if (!call->greeted)
			watch[PUMP_BACK].revents = 0;
	}
	pump_advance(&call->pump, watch);
	return !pump_has_ended(&call->pump);
}

/* Returns 1 to go on, 0 to stop, or -1. */
static int take_turn(struct traffic *traffic, int stop_fd, struct err *err)
{
	const struct switchboard *board = traffic->board;
	bool has_room = traffic->call_count < SWITCHBOARD_CALLS_MAX && !traffic->starved;
	size_t listener_count = has_room ? board->listener_count : 0;
	struct pollfd watch[WATCHES_MAX];
	struct pollfd *listeners = watch + traffic->call_count * PUMP_DIRECTIONS;
	struct pollfd *stop = listeners + listener_count;

	for (size_t i = 0; i < traffic->call_count; i++)
		pump_watch(&traffic->calls[i].pump, &watch[i * PUMP_DIRECTIONS]);
	for (size_t i = 0; i < listener_count; i++)
		listeners[i] = (struct pollfd){ .fd = board->listeners[i], .events = POLLIN };
	*stop = (struct pollfd){ .fd = stop_fd, .events = POLLIN };
	if (poll(watch, stop + 1 - watch, traffic->starved ? ACCEPT_RETRY_MS : -1) < 0)
		return errno == EINTR ? 1 : err_sys(err, "cannot wait for connections");
	if (stop->revents)
		return 0;
	/* Backwards, since the last call takes the place of one that ends. */
	for (size_t i = traffic->call_count; i-- > 0;)
		if (!advance_call(board, &traffic->calls[i], &watch[i * PUMP_DIRECTIONS]))
			hang_up(traffic, &traffic->calls[i]);
	traffic->starved = false;
	for (size_t i = 0; i < listener_count; i++)
		if (listeners[i].revents)
			accept_calls(traffic, i);
	return 1;
}

int switchboard_run(const struct switchboard *board, int stop_fd, struct err *err)
{
	AUTO(traffic_free) struct traffic traffic = { .board = board };
	int result;

	while ((result = take_turn(&traffic, stop_fd, err)) > 0)
		continue;
	return result;
}

void switchboard_close(struct switchboard *board)
{
	while (board->listener_count > 0)
		close(board->listeners[--board->listener_count]);
}
