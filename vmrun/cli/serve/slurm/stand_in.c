/* Takes the place of a task's supervisor, for as long as its job has not started one. */
#include "common/base/cleanup.h"
#include "common/wire/channel.h"
#include "vmrun/cli/serve/slurm/slurm.h"
#include "vmrun/vm/control/protocol.h"

static int stop(struct serving *serving, struct err *err)
{
	AUTO(msg_free) struct msg ended = { .type = CONTROL_ENDED };
	struct job *job = serving->job;

	/* A command that runs deserves the time to save, which scancel does not leave. */
	if (!job_has(job, JOB_ORDER)) {
		err_set(err, "task %s has left the queue just now", job->task);
		return err_hint(err, "Try again.");
	}
	if (job_write(job, JOB_STOPPED, NULL, err) < 0 || slurm_end(job, err) < 0)
		return -1;
	msg_add_u64(&ended, "stopped", 1);
	if (channel_send(serving->fd, &(struct msg){ .type = MSG_DONE }, err) < 0)
		return -1;
	return channel_send(serving->fd, &ended, err);
}

/* We then hang up. Whoever waits for a task on another machine connects again. */
static int await_start(const struct serving *serving)
{
	struct err ignored;
	int pause_ms = 0;

	while (slurm_pause(serving->fd, &pause_ms) && job_has(serving->job, JOB_ORDER))
		job_look(serving->job, 1, &ignored);
	return 0;
}

static int obey(struct serving *serving, const struct msg *request, struct err *err)
{
	if (request->type == CONTROL_STOP)
		return stop(serving, err);
	if (request->type == CONTROL_AWAIT_ENDING || request->type == CONTROL_AWAIT_TURN)
		return await_start(serving);
	return slurm_refuse(serving->job, err);
}

int slurm_stand_in(struct serving *serving, struct err *err)
{
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	AUTO(msg_free) struct msg request = { 0 };

	if (serve_answer(serving, &answer, err) < 0 ||
	    channel_recv(serving->fd, &request, NO_TIMEOUT, err) < 0)
		return -1;
	if (obey(serving, &request, err) == 0)
		return 0;
	msg_set_failed(&answer, err);
	return channel_send(serving->fd, &answer, err);
}
