#include "vmrun/vm/supervisor/reports.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/activity.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/command.h"
#include "vmrun/vm/supervisor/messages.h"

#define PUBLISH_INTERVAL_MS 1000

struct reports {
	struct activity activity;
	bool has_news;      /* activity is ahead of the file */
	bool has_worked;    /* since the last turn began */
	bool needs_user;    /* as the file says */
	bool has_words;     /* from the command that runs */
	struct buf answer;  /* the end of its output */
	uint64_t turns;     /* how many times the task has come to need the user */
	struct event *rest; /* pending while it is too soon to publish again */
};

void reports_flush(struct supervisor *sup)
{
	struct reports *reports = sup->reports;
	struct err err;

	if (!reports || !reports->has_news)
		return;
	reports->has_news = false;
	if (activity_write(&sup->task, &reports->activity, &err) < 0)
		say("%s", err.text);
}

/*
 * An unattended agent that is done or has failed is about to exit, and its work is yet to be saved.
 * If a message waits, it goes on by itself.
 */
static bool awaits_user(const struct supervisor *sup)
{
	const struct activity *activity = &sup->reports->activity;

	if (command_is_interactive_agent(sup))
		return activity_needs_user(activity);
	return activity->state == ACTIVITY_WAITING && !messages_have_next(sup);
}

/* The file comes first, so that a client which wakes finds out why. */
static void publish(evutil_socket_t fd, short what, void *context)
{
	struct supervisor *sup = context;
	struct reports *reports = sup->reports;

	(void)fd;
	(void)what;
	if (!reports->has_news || sup->phase == PHASE_ENDED)
		return;
	reports_flush(sup);
	timer_start(reports->rest, PUBLISH_INTERVAL_MS);
	reports->needs_user = awaits_user(sup);
	if (reports->needs_user && reports->has_worked) {
		reports->has_worked = false;
		reports->turns++;
	}
	clients_on_turn(sup);
}

int reports_begin(struct supervisor *sup, struct err *err)
{
	struct reports *reports = sup->reports = xcalloc(1, sizeof(*reports));
	AUTO_FREE char *path = task_path(&sup->task, TASK_ACTIVITY);

	reports->rest = evtimer_new(sup->loop, publish, sup);
	reports->has_worked = true;
	activity_read(&sup->task, &reports->activity);
	reports->activity.state = ACTIVITY_WORKING;
	/* No file means the same, and spares a launch the sync. */
	return file_exists(path) ? activity_write(&sup->task, &reports->activity, err) : 0;
}

void reports_take(struct supervisor *sup, const struct msg *report)
{
	struct reports *reports = sup->reports;
	const char *state = msg_get(report, "state");

	reports->has_words |= msg_get(report, "words") != NULL;
	activity_apply(&reports->activity, report);
	reports->has_news = true;
	reports->has_worked |= !activity_needs_user(&reports->activity);
	/* A message typed into a dialog would be lost, and its Enter would choose an answer. */
	if (state)
		messages_on_report(sup, activity_needs_user(&reports->activity) &&
						!str_eq(state, ACTIVITY_ASKING));
	if (!evtimer_pending(reports->rest, NULL))
		publish(-1, 0, sup);
}

void reports_on_output(struct supervisor *sup, const struct msg *output)
{
	struct buf *answer = &sup->reports->answer;

	if (output->type != SESSION_STDOUT || !(sup->task.prompt || sup->task.message_id))
		return;
	buf_append(answer, buf_str(&output->body), output->body.len);
	if (answer->len > ACTIVITY_WORDS_MAX)
		buf_consume(answer, answer->len - ACTIVITY_WORDS_MAX);
}

void reports_on_exit(struct supervisor *sup)
{
	struct reports *reports = sup->reports;

	if (!reports->has_words && reports->answer.len > 0) {
		activity_take_output(&reports->activity, &reports->answer);
		reports->has_news = true;
	}
	reports->has_words = false;
	buf_free(&reports->answer);
}

void reports_resume_work(struct supervisor *sup)
{
	struct reports *reports = sup->reports;

	reports->has_news |= reports->activity.state != ACTIVITY_WORKING;
	reports->has_worked = true;
	reports->activity.state = ACTIVITY_WORKING;
	publish(-1, 0, sup);
}

uint64_t reports_turn(const struct supervisor *sup)
{
	return sup->reports && sup->reports->needs_user ? sup->reports->turns : 0;
}
