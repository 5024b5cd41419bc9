#include "vmrun/task/launch/jobs.h"

#include <assert.h>
#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/pidfd.h"
#include "common/os/spawn.h"

#define AT_ONCE_MIN 2
#define AT_ONCE_MAX 4

struct crew {
	struct jobs *jobs;
	size_t begun;
	size_t running;
	pid_t pids[JOBS_MAX];              /* 0 once reaped */
	struct pollfd watch[1 + JOBS_MAX]; /* the signals, and then each job's pidfd */
};

static int run_next(void *context)
{
	static const int ignored[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };
	const struct crew *crew = context;

	for (size_t i = 0; i < ARRAY_LEN(ignored); i++)
		signal(ignored[i], SIG_IGN);
	return crew->jobs->run(crew->begun, crew->jobs->context);
}

static int begin_next(struct crew *crew, struct err *err)
{
	pid_t pid = spawn_start(
		&(struct spawn){ .argv = ARGV("a job"), .run = run_next, .context = crew }, err);

	if (pid < 0)
		return -1;
	crew->pids[crew->begun++] = pid;
	crew->running++;
	crew->watch[crew->begun] = (struct pollfd){ .fd = pidfd_of(pid), .events = POLLIN };
	return crew->watch[crew->begun].fd < 0 ? err_sys(err, "cannot watch a job") : 0;
}

static void reap(struct crew *crew, size_t index)
{
	struct err ignored;

	crew->jobs->statuses[index] = spawn_wait(crew->pids[index], &ignored);
	crew->pids[index] = 0;
	crew->running--;
	close_fd(&crew->watch[1 + index].fd);
}

static void crew_dismiss(struct crew *crew)
{
	for (size_t i = 0; i < crew->begun; i++)
		if (crew->pids[i] && kill(crew->pids[i], SIGKILL) == 0)
			reap(crew, i);
}

int jobs_run(struct jobs *jobs, const struct signals *signals, struct err *err)
{
	AUTO(crew_dismiss) struct crew crew = { jobs, .watch = { { signals->fd, POLLIN, 0 } } };

	assert(jobs->count <= JOBS_MAX && jobs->at_once > 0);
	for (size_t i = 0; i < jobs->count; i++)
		jobs->statuses[i] = JOB_NOT_BEGUN;
	while (crew.begun < jobs->count || crew.running > 0) {
		int number = signals_take(signals);

		if (number)
			return number;
		while (crew.begun < jobs->count && crew.running < jobs->at_once)
			if (begin_next(&crew, err) < 0)
				return -1;
		if (TEMP_FAILURE_RETRY(poll(crew.watch, 1 + crew.begun, NO_TIMEOUT)) < 0)
			return err_sys(err, "cannot wait for the jobs");
		for (size_t i = 0; i < crew.begun; i++)
			if (crew.watch[1 + i].revents)
				reap(&crew, i);
	}
	return signals_take(signals);
}

size_t jobs_default_at_once(void)
{
	return MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN) / 2, AT_ONCE_MIN), AT_ONCE_MAX);
}
