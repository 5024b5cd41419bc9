#include "vmrun/supervisor/inboxes.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/inbox/launch.h"
#include "vmrun/supervisor/children.h"

#define RUNNING_MAX 4
/* Connections beyond these are refused. */
#define WAITING_MAX 64

struct connection {
	const char *service;
	int stream;
};

struct inboxes {
	char *scratch_dir;
	size_t running;
	struct connection waiting[WAITING_MAX]; /* a ring */
	size_t first;
	size_t count;
};

static void start_waiting(struct supervisor *sup);

static void on_exit_of_inbox(struct supervisor *sup, const char *name, int status)
{
	/* It, or the closed stream, has told the guest's git how things went. */
	(void)name;
	(void)status;
	sup->inboxes->running--;
	start_waiting(sup);
}

static int start(struct supervisor *sup, struct connection connection, struct err *err)
{
	AUTO_FD int stream = connection.stream;
	struct spawn spawn = {
		.argv = ARGV("vmrun-inbox", connection.service, sup->places.state,
			     sup->task.project.id, sup->task.name, sup->inboxes->scratch_dir),
		.fds = { [STDOUT_FILENO] = sup->event_log.fd, [INBOX_STREAM_FD] = stream },
		.fd_count = INBOX_STREAM_FD + 1,
	};

	log_trim(&sup->event_log);
	return children_start(sup, spawn, on_exit_of_inbox, err) < 0 ? -1 : 0;
}

static void start_waiting(struct supervisor *sup)
{
	struct inboxes *inboxes = sup->inboxes;
	struct err err;

	for (; inboxes->count > 0 && inboxes->running < RUNNING_MAX; inboxes->count--) {
		if (start(sup, inboxes->waiting[inboxes->first], &err) == 0)
			inboxes->running++;
		else
			say("%s", err.text);
		inboxes->first = (inboxes->first + 1) % WAITING_MAX;
	}
}

void inboxes_init(struct supervisor *sup)
{
	sup->inboxes = xcalloc(1, sizeof(*sup->inboxes));
	sup->inboxes->scratch_dir = task_path(&sup->task, TASK_SCRATCH);
}

void inboxes_serve(struct supervisor *sup, const char *service, int stream)
{
	struct inboxes *inboxes = sup->inboxes;

	if (inboxes->count == WAITING_MAX) {
		close(stream);
		return;
	}
	inboxes->waiting[(inboxes->first + inboxes->count++) % WAITING_MAX] =
		(struct connection){ service, stream };
	start_waiting(sup);
}
