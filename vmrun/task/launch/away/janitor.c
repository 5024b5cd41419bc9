#include "vmrun/task/launch/away/janitor.h"

#include <signal.h>

#include "common/base/cleanup.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"

enum {
	LAUNCHER_FD = 3,
	LOCK_FD,
};

struct job {
	const struct places *places;
	const char *name;
};

int janitor_settle(const struct places *places, struct task *task, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_ABANDON };
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int link = task_link_call(places, task, &request, &answer, ERRAND_SILENCE_MS, err);

	if (link < 0)
		return -1;
	if (msg_get(&answer, "missing"))
		return teardown_purge(task, err);
	/* A job may be in the queue still. */
	task->launched |= !task->is_job;
	return task_record_write(task, err) < 0 ? -1 : 1;
}

static int outlive_launcher(void *context)
{
	const struct job *job = context;
	AUTO(task_free) struct task task = { 0 };
	bool keys_sent = false;
	struct err ignored;
	char byte;

	signal(SIGPIPE, SIG_IGN);
	while (read(LAUNCHER_FD, &byte, 1) > 0)
		keys_sent = true;
	if (task_record_read(job->places->state, job->name, &task, &ignored) < 0 || task.launched)
		return 0;
	return (keys_sent ? janitor_settle(job->places, &task, &ignored)
			  : teardown_purge(&task, &ignored)) < 0;
}

static int leave_terminal(void *unused, struct err *err)
{
	(void)unused;
	return setsid() < 0 ? err_sys(err, "cannot leave the terminal") : 0;
}

int janitor_start(struct janitor *janitor, const struct places *places, const struct task *task,
		  int lock, struct err *err)
{
	AUTO_FD int theirs = -1;

	if (channel_pair(&janitor->fd, &theirs, err) < 0)
		return -1;
	janitor->pid = spawn_start(
		&(struct spawn){ .argv = ARGV("the janitor"),
				 .fds = { SPAWN_NULL, SPAWN_NULL,
					  SPAWN_NULL, [LAUNCHER_FD] = theirs, [LOCK_FD] = lock },
				 .fd_count = LOCK_FD + 1,
				 .outlives_us = true,
				 .prepare = leave_terminal,
				 .run = outlive_launcher,
				 .context = &(struct job){ places, task->name } },
		err);
	return janitor->pid < 0 ? -1 : 0;
}

void janitor_note_keys_sent(const struct janitor *janitor)
{
	struct err ignored;

	channel_send(janitor->fd, &(struct msg){ .type = MSG_DONE }, &ignored);
}

void janitor_dismiss(struct janitor *janitor)
{
	struct err ignored;

	if (janitor->pid > 0 && kill(janitor->pid, SIGKILL) == 0)
		spawn_wait(janitor->pid, &ignored);
	close_fd(&janitor->fd);
	janitor->pid = 0;
}
