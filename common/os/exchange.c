#include "common/os/exchange.h"

#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/pump.h"

/* In one turn of the loop, so that a crowd at the door does not hold up those inside. */
#define ACCEPTS_MAX 16
#define ACCEPT_RETRY_MS 100

#define WATCHES_MAX (EXCHANGE_CALLS_MAX * PUMP_DIRECTIONS + EXCHANGE_LISTENERS_MAX + 1)

struct call {
	struct pump pump;
	struct buf heard;
	bool greeted;
};

struct board {
	const struct exchange *exchange;
	struct call calls[EXCHANGE_CALLS_MAX];
	size_t call_count;
	bool starved; /* of descriptors or memory, so that a listener stays readable in vain */
};

static void hang_up(struct board *board, struct call *call)
{
	for (int i = 0; i < PUMP_DIRECTIONS; i++)
		close(call->pump.flows[i].from);
	pump_free(&call->pump);
	buf_free(&call->heard);
	*call = board->calls[--board->call_count];
}

static void board_free(struct board *board)
{
	while (board->call_count > 0)
		hang_up(board, &board->calls[0]);
}

static void accept_calls(struct board *board, size_t listener)
{
	const struct exchange *exchange = board->exchange;

	for (int i = 0; i < ACCEPTS_MAX && board->call_count < EXCHANGE_CALLS_MAX; i++) {
		AUTO_FD int near = accept4(exchange->listeners[listener], NULL, NULL,
					   SOCK_CLOEXEC | SOCK_NONBLOCK);
		AUTO_FD int far = -1;

		if (near < 0) {
			board->starved |= errno != EAGAIN && errno != ECONNABORTED;
			return;
		}
		far = exchange->dial(exchange->context, listener);
		if (far >= 0 && fd_set_nonblocking(far) == 0)
			board->calls[board->call_count++] = (struct call){
				.pump = pump_between(take_fd(&near), take_fd(&far)),
			};
	}
}

/* Returns whether the call goes on. */
static bool advance_call(const struct exchange *exchange, struct call *call, struct pollfd *watch)
{
	if (!call->greeted && watch[PUMP_BACK].revents) {
		int verdict = exchange->greet(exchange->context, watch[PUMP_BACK].fd, &call->heard);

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
static int take_turn(struct board *board, int stop_fd, struct err *err)
{
	const struct exchange *exchange = board->exchange;
	bool has_room = board->call_count < EXCHANGE_CALLS_MAX && !board->starved;
	size_t listener_count = has_room ? exchange->listener_count : 0;
	struct pollfd watch[WATCHES_MAX];
	struct pollfd *listeners = watch + board->call_count * PUMP_DIRECTIONS;
	struct pollfd *stop = listeners + listener_count;

	for (size_t i = 0; i < board->call_count; i++)
		pump_watch(&board->calls[i].pump, &watch[i * PUMP_DIRECTIONS]);
	for (size_t i = 0; i < listener_count; i++)
		listeners[i] = (struct pollfd){ .fd = exchange->listeners[i], .events = POLLIN };
	*stop = (struct pollfd){ .fd = stop_fd, .events = POLLIN };
	if (poll(watch, stop + 1 - watch, board->starved ? ACCEPT_RETRY_MS : -1) < 0)
		return errno == EINTR ? 1 : err_sys(err, "cannot wait for connections");
	if (stop->revents)
		return 0;
	/* Backwards, since the last call takes the place of one that ends. */
	for (size_t i = board->call_count; i-- > 0;)
		if (!advance_call(exchange, &board->calls[i], &watch[i * PUMP_DIRECTIONS]))
			hang_up(board, &board->calls[i]);
	board->starved = false;
	for (size_t i = 0; i < listener_count; i++)
		if (listeners[i].revents)
			accept_calls(board, i);
	return 1;
}

int exchange_run(const struct exchange *exchange, int stop_fd, struct err *err)
{
	AUTO(board_free) struct board board = { .exchange = exchange };
	int result;

	while ((result = take_turn(&board, stop_fd, err)) > 0)
		continue;
	return result;
}

void exchange_close(struct exchange *exchange)
{
	while (exchange->listener_count > 0)
		close(exchange->listeners[--exchange->listener_count]);
}
