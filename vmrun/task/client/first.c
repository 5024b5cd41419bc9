#include "vmrun/task/client/first.h"

#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/task/client/control.h"

/* From a message's first byte to its last. */
#define MESSAGE_TIMEOUT_MS 60000

struct race {
	struct control *controls;
	struct pollfd *watch;
	size_t len;

	const char *first_ended; /* of those that could not be connected to */
	uint64_t first_ended_s;
};

static void race_free(struct race *race)
{
	for (size_t i = 0; i < race->len; i++)
		control_close(&race->controls[i]);
	free(race->controls);
	free(race->watch);
}

/* If this fails, the connection has closed, and poll() says so. */
static void ask_for_news(const struct control *control, struct pollfd *watch)
{
	struct err ignored;

	*watch = (struct pollfd){ .fd = control->fd, .events = POLLIN };
	channel_send(control->fd, &(struct msg){ .type = CONTROL_AWAIT_TURN }, &ignored);
}

static int enter(struct race *race, const struct places *places, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	size_t i = race->len++;

	race->controls[i] = (struct control)CONTROL_INIT;
	if (control_connect(places, name, &race->controls[i], err) == 0) {
		ask_for_news(&race->controls[i], &race->watch[i]);
		return 0;
	}
	if (err->code != ESRCH || task_read(places->state, name, &task, err) < 0)
		return -1;
	if (!race->first_ended || task.ended_s < race->first_ended_s) {
		race->first_ended = name;
		race->first_ended_s = task.ended_s;
	}
	return 0;
}

/*
 * Returns 1 if the task has won, 0 if not, or -1. One that has only begun to end has not: its work
 * is not yet there to review.
 */
static int take_news(struct control *control, struct pollfd *watch, struct err *err)
{
	AUTO(msg_free) struct msg news = { 0 };

	if (channel_recv(control->fd, &news, MESSAGE_TIMEOUT_MS, err) == 0)
		return news.type == CONTROL_ENDED || msg_get_u64(&news, "turn", 0) > 0;
	if (!control->away)
		return 1;
	if (control_reconnect(control, err) < 0)
		return err->code == ESRCH ? 1 : -1;
	ask_for_news(control, watch);
	return 0;
}

const char *first_await(const struct places *places, const struct strv *names, struct err *err)
{
	AUTO(race_free)
	struct race race = { .controls = xcalloc(names->len, sizeof(*race.controls)),
			     .watch = xcalloc(names->len, sizeof(*race.watch)) };

	for (size_t i = 0; i < names->len; i++)
		if (enter(&race, places, names->items[i], err) < 0)
			return NULL;
	while (!race.first_ended) {
		if (poll(race.watch, race.len, NO_TIMEOUT) < 0) {
			err_format_sys(err, "cannot wait for the tasks");
			return NULL;
		}
		for (size_t i = 0; i < race.len; i++) {
			int won = race.watch[i].revents
					  ? take_news(&race.controls[i], &race.watch[i], err)
					  : 0;

			if (won != 0)
				return won > 0 ? names->items[i] : NULL;
		}
	}
	return race.first_ended;
}
