#include "vmrun/vm/supervisor/inboxes.h"

#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "vmrun/vm/inbox/launch.h"
#include "vmrun/vm/supervisor/children.h"
#include "vmrun/vm/supervisor/connection_rate.h"

/* Per queue. */
#define RUNNING_MAX 4
#define WAITING_MAX 64

struct connection {
	const char *service;
	int stream;
};

struct queue {
	child_exit_fn *on_exit;
	size_t running;
	struct connection waiting[WAITING_MAX]; /* oldest first */
	size_t count;
};

struct inboxes {
	struct queue saves;
	struct queue others;
};

static struct connection take_first(struct queue *queue)
{
	struct connection first = queue->waiting[0];

	memmove(queue->waiting, queue->waiting + 1, --queue->count * sizeof(first));
	return first;
}

/* Whether the guest hung up before it sent anything, so that an inbox would have nothing to do. */
static bool is_abandoned(int stream)
{
	char first;

	return recv(stream, &first, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

static int start_first(struct supervisor *sup, struct queue *queue, struct err *err)
{
	struct connection connection = take_first(queue);
	AUTO_FD int stream = connection.stream;
	AUTO_FREE char *scratch_dir = task_path(&sup->task, VM_SCRATCH);
	struct spawn spawn = {
		.argv = ARGV("vmrun-inbox", connection.service, sup->places.state,
			     sup->task.project.id, sup->task.name, scratch_dir),
		.env = strv_array(&sup->user_env),
		.fds = { [STDOUT_FILENO] = sup->event_log.fd, [INBOX_STREAM_FD] = stream },
		.fd_count = INBOX_STREAM_FD + 1,
	};

	log_trim(&sup->event_log);
	return children_start(sup, spawn, queue->on_exit, err) < 0 ? -1 : 0;
}

static void start_waiting(struct supervisor *sup, struct queue *queue)
{
	struct err err;

	while (queue->count > 0 && queue->running < RUNNING_MAX) {
		if (is_abandoned(queue->waiting[0].stream))
			close(take_first(queue).stream);
		else if (start_first(sup, queue, &err) == 0)
			queue->running++;
		else
			say("%s", err.text);
	}
}

/* The inbox, or the closed stream, has told the guest's git how things went. */
static void on_exit_of_save(struct supervisor *sup, const char *name, int status)
{
	(void)name;
	(void)status;
	sup->inboxes->saves.running--;
	start_waiting(sup, &sup->inboxes->saves);
}

static void on_exit_of_other(struct supervisor *sup, const char *name, int status)
{
	(void)name;
	(void)status;
	sup->inboxes->others.running--;
	start_waiting(sup, &sup->inboxes->others);
}

void inboxes_init(struct supervisor *sup)
{
	sup->inboxes = xcalloc(1, sizeof(*sup->inboxes));
	sup->inboxes->saves.on_exit = on_exit_of_save;
	sup->inboxes->others.on_exit = on_exit_of_other;
}

/* Drops the oldest, not the newest: the last save comes after the flood that filled the queue. */
static void make_room(struct supervisor *sup, struct queue *queue)
{
	AUTO_FD int stream = take_first(queue).stream;
	struct err why;

	err_format(&why, 0, "more than %d git connections are waiting; open fewer at a time",
		   WAITING_MAX);
	connection_rate_refuse_git(stream, &why);
	connection_rate_log_git_queue(sup, &why);
}

void inboxes_serve(struct supervisor *sup, const char *service, int stream)
{
	struct queue *queue =
		str_eq(service, "save") ? &sup->inboxes->saves : &sup->inboxes->others;

	/* With no task there is no repository to serve. */
	if (!sup->task.name) {
		close(stream);
		return;
	}
	if (queue->count == WAITING_MAX)
		make_room(sup, queue);
	queue->waiting[queue->count++] = (struct connection){ service, stream };
	start_waiting(sup, queue);
}
