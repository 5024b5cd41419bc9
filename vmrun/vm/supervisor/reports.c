#include "vmrun/vm/supervisor/reports.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/say.h"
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
	/* An unattended agent that is done goes on by itself, if a message waits. */
	reports->needs_user = activity_needs_user(&reports->activity) &&
			      (command_is_interactive_agent(sup) || !messages_have_next(sup));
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
	str_replace(&reports->activity.last_words, NULL);
	/* No file means the same, and spares a launch the sync. */
	return file_exists(path) ? activity_write(&sup->task, &reports->activity, err) : 0;
}

void reports_take(struct supervisor *sup, const struct msg *report)
{
	struct reports *reports = sup->reports;

	activity_apply(&reports->activity, report);
	reports->has_news = true;
	reports->has_worked |= !activity_needs_user(&reports->activity);
	if (msg_get(report, "state"))
		messages_on_report(sup, activity_needs_user(&reports->activity));
	if (!evtimer_pending(reports->rest, NULL))
		publish(-1, 0, sup);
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
