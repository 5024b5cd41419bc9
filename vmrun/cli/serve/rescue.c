/* Gets work off a task's disk, for the client. */
#include "common/base/cleanup.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "vmrun/cli/serve/serve.h"
#include "vmrun/state/link/bulk.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/launch/launch.h"
#include "vmrun/task/launch/rescue_tar.h"

/* For a supervisor that has told the client of its end, and has yet to exit. */
#define OWNER_TIMEOUT_MS 5000
#define CLIENT_FD 3

static int own_disk(const struct serving *serving, struct task *task, struct err *err)
{
	AUTO_FD int lock =
		task_own(serving->places.state, serving->task ?: "", OWNER_TIMEOUT_MS, task, err);

	return lock < 0 || task_check_disk(task, err) < 0 ? -1 : take_fd(&lock);
}

int serve_rescue(struct serving *serving, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(errand_end) struct errand errand = ERRAND_INIT;
	AUTO_FD int lock = own_disk(serving, &task, err);

	if (lock < 0 || errand_begin(&errand, serving->fd, err) < 0)
		return -1;
	strv_free(&task.vm.limits);
	msg_get_list(&serving->request, "limit", &task.vm.limits);
	if (task_record_write(&task, err) < 0)
		return -1;
	return launch_rescue(&serving->places, &task, lock, err);
}

static int upload(void *unused)
{
	struct err ignored;

	(void)unused;
	return bulk_send(STDIN_FILENO, CLIENT_FD, &ignored) < 0;
}

static int send_archive(struct serving *serving, struct task *task, struct err *err)
{
	AUTO_FD int in = -1;
	AUTO_FD int out = -1;
	struct spawn uploader = { .argv = ARGV("the uploader"),
				  .fds = { SPAWN_NULL, SPAWN_NULL,
					   SPAWN_NULL, [CLIENT_FD] = serving->fd },
				  .fd_count = CLIENT_FD + 1,
				  .run = upload };
	struct err ignored;
	int result;
	pid_t pid;

	if (channel_pair(&in, &out, err) < 0)
		return -1;
	uploader.fds[STDIN_FILENO] = in;
	pid = spawn_start(&uploader, err);
	if (pid < 0)
		return -1;
	close_fd(&in);
	result = rescue_tar(&serving->places, task, out, err);
	close_fd(&out);
	if (spawn_wait(pid, &ignored) != 0 && result == 0)
		return err_set(err, "the archive was cut short");
	return result;
}

int serve_rescue_tar(struct serving *serving, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	AUTO_FD int lock = own_disk(serving, &task, err);

	if (lock < 0 || serve_answer(serving, &answer, err) < 0)
		return -1;
	if (send_archive(serving, &task, err) < 0)
		msg_set_failed(&answer, err);
	return channel_send(serving->fd, &answer, err);
}
