/*
 * Keeps two VMs off one disk. Slurm gives a job up as NODE_FAIL when its node stops answering, but
 * that node may still run, and still see the shared folder. So a job watches its id there, and
 * kills its VM once the login node has taken the store back.
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "vmrun/cli/serve/slurm/slurm.h"
#include "vmrun/state/store/task_record.h"

#define WATCH_MS 1000
/* For the job before ours to notice. */
#define HANDOVER_MS (3 * WATCH_MS)
#define CHILDREN_BYTES_MAX 65536

/* A VM ends with its supervisor. Neither gets the time to write anything. */
static void kill_children(void)
{
	AUTO_FREE char *path = xasprintf("/proc/self/task/%d/children", getpid());
	AUTO(buf_free) struct buf list = { 0 };
	struct err ignored;
	char *rest;

	if (file_read(path, CHILDREN_BYTES_MAX, &list, &ignored) < 0 || list.len == 0)
		return;
	for (pid_t child = strtol(list.data, &rest, 10); child > 0; child = strtol(rest, &rest, 10))
		kill(child, SIGKILL);
}

/* A folder that cannot be read says nothing. */
static void *watch(void *watched)
{
	struct job *job = watched;
	const uint64_t own = job->id;
	struct err ignored;

	while (job_read_id(job, &ignored) < 0 || job->id == own)
		poll(NULL, 0, WATCH_MS);
	kill_children();
	_exit(1);
}

static bool follows_crash(const struct job *job)
{
	AUTO(task_free) struct task task = { 0 };
	struct err ignored;

	return task_record_read(job->places.state, job->task, &task, &ignored) == 0 &&
	       task.state == TASK_CRASHED;
}

int fence_raise(const struct job *job, struct err *err)
{
	/* The thread outlives the caller's. */
	static struct job watched = JOB_INIT;
	sigset_t all, before;
	pthread_t thread;

	watched.dir = xstrdup(job->dir);
	watched.id = job->id;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&thread, NULL, watch, &watched);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (errno != 0)
		return err_sys(err, "cannot watch %s", job->dir);
	if (follows_crash(job))
		poll(NULL, 0, HANDOVER_MS);
	return 0;
}
