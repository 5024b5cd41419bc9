/* vmrun-notify: see notify.h. It lasts for one boot of the task. */
#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/state/store/watcher.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/notify/notice.h"
#include "vmrun/task/notify/notify.h"

#define COMMAND_TIMEOUT_S 10
/* From the end of one "needs you" until the next. The task's end is told at once. */
#define REST_MS 10000
/* For a task on another machine, when the link to it breaks. */
#define PAUSE_MIN_S (REST_MS / 1000)
#define PAUSE_MAX_S 60U
#define DOWN_MAX_S 600

struct watch {
	struct places places;
	const char *task;
	const char *const *command;
	uint64_t turn; /* the last that was told */
};

/* Not even the exit status is passed on, since the guest chooses it. */
static const char *words_for_end(bool crashed, bool stopped, bool timed_out, bool succeeded)
{
	if (crashed)
		return "has crashed";
	if (timed_out)
		return "has timed out";
	if (stopped)
		return "was stopped";
	return succeeded ? "is done" : "has failed";
}

static const char *words_for_message(const struct msg *ended)
{
	return words_for_end(ended->type != CONTROL_ENDED || msg_get(ended, "error"),
			     msg_get_u64(ended, "stopped", 0), msg_get_u64(ended, "timed_out", 0),
			     msg_get_u64(ended, "exit_code", 1) == 0 &&
				     !msg_get(ended, "save_error"));
}

static const char *words_for_record(const struct task *task)
{
	bool stopped = task->state == TASK_STOPPED;

	return words_for_end(task->state == TASK_CRASHED, stopped,
			     stopped && task->exit_code == EXIT_TIMED_OUT,
			     task->exit_code == 0 && !task->save_error);
}

/* Returns the words for the task's end, or NULL if it is out of reach. */
static const char *follow(struct watch *watch, bool *was_reached)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };
	struct err err;
	uint64_t turn;

	*was_reached = control_connect(&watch->places, watch->task, &control, &err) == 0;
	if (!*was_reached) {
		if (err.code != ESRCH ||
		    task_read(watch->places.state, watch->task, &task, &err) < 0)
			return NULL;
		return words_for_record(control.away ?: &task);
	}
	while ((turn = control_await_turn(&control, watch->turn)) > 0) {
		watch->turn = turn;
		notice_give(watch->command, watch->task, "needs you", COMMAND_TIMEOUT_S);
		/* Only the task's end comes unasked. */
		if (clock_wait_fd(control.fd, POLLIN, clock_deadline(REST_MS)) == 0)
			break;
	}
	if (control_await_end(&control, NO_TIMEOUT, &err) < 0 && control.away)
		return NULL;
	return words_for_message(&control.ended);
}

static const char *follow_through_breaks(struct watch *watch)
{
	unsigned pause_s = PAUSE_MIN_S, down_s = 0;
	const char *words;
	bool was_reached;

	while (!(words = follow(watch, &was_reached))) {
		if (was_reached) {
			pause_s = PAUSE_MIN_S;
			down_s = 0;
		}
		if (down_s >= DOWN_MAX_S)
			return "is out of reach";
		sleep(pause_s);
		down_s += pause_s;
		pause_s = MIN(2 * pause_s, PAUSE_MAX_S);
	}
	return words;
}

int main(int argc, char **argv)
{
	static struct watch watch;
	struct err err;

	if (argc < 3) {
		say("this program is for vmrun to start");
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	watch.task = argv[1];
	watch.command = (const char *const *)argv + 2;
	if (places_find(&watch.places, &err) < 0)
		return say_failure(&err, 1);
	if (watcher_take_post(NOTIFY_POST_FD))
		notice_give(watch.command, watch.task, follow_through_breaks(&watch),
			    COMMAND_TIMEOUT_S);
	return 0;
}
