/*
 * What `tell` says to a task whose job has not started its command. The store is not the login
 * node's to write in, so the requests wait beside it, in JOB_INBOX.
 *
 * No lock orders the two nodes. The login node writes the inbox and then looks for the order; the
 * job removes the order and then reads the inbox. So at least one of them passes a message on, and
 * its id keeps it from being stored twice.
 */
#include "common/base/cleanup.h"
#include "vmrun/cli/serve/slurm/slurm.h"
#include "vmrun/state/link/task_prompts.h"
#include "vmrun/task/tell/tell.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/control/told.h"

static int read_inbox(const struct job *job, struct buf *out, struct err *err)
{
	return job_read(job, JOB_INBOX, out, err) < 0 && err->code != ENOENT ? -1 : 0;
}

static int add_inbox(const struct buf *inbox, struct prompts *prompts, struct err *err)
{
	struct cursor rest = cursor_over(inbox->data, inbox->len);
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(msg_free) struct msg unused = { 0 };
	int parsed;

	while ((parsed = msg_parse(&rest, &request, err)) > 0)
		if (told_apply(&request, prompts, &unused, err) < 0)
			return -1;
	return parsed;
}

int inbox_add(const struct job *job, const struct msg *request, struct msg *answer, struct err *err)
{
	bool drops = msg_get_u64(request, "drop", 0);
	AUTO(prompts_free) struct prompts prompts = { 0 };
	AUTO(task_free) struct task task = { 0 };
	AUTO(buf_free) struct buf inbox = { 0 };

	if (job_read_task(job, &task, err) < 0 || prompts_read(&task, &prompts, err) < 0)
		return -1;
	/* The job may be about to start on one of those. */
	if (drops && prompts_next(&prompts))
		return slurm_refuse(job, err);
	if (read_inbox(job, &inbox, err) < 0 || add_inbox(&inbox, &prompts, err) < 0 ||
	    told_apply(request, &prompts, answer, err) < 0)
		return -1;
	if (drops)
		buf_truncate(&inbox, 0);
	if (msg_get(request, "text"))
		msg_encode(&inbox, CONTROL_TELL, request->body.data, request->body.len);
	return job_write(job, JOB_INBOX, &inbox, err);
}

void inbox_describe(const struct job *job, const struct task *task, struct msg *status)
{
	AUTO(prompts_free) struct prompts prompts = { 0 };
	AUTO(buf_free) struct buf inbox = { 0 };
	struct err ignored;

	/* Nothing waits for a task that was given up before it ever ran. */
	if (!task->launched && !task_is_live(task))
		return;
	if (read_inbox(job, &inbox, &ignored) == 0 && add_inbox(&inbox, &prompts, &ignored) == 0)
		task_prompts_describe_list(status, &prompts);
}

int inbox_deliver(const struct job *job, struct err *err)
{
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(buf_free) struct buf inbox = { 0 };
	struct cursor rest;

	if (read_inbox(job, &inbox, err) < 0)
		return -1;
	rest = cursor_over(inbox.data, inbox.len);
	while (msg_parse(&rest, &request, err) > 0) {
		AUTO(msg_free) struct msg unused = { 0 };

		if (tell_for_client(&job->places, job->task, &request, &unused, err) < 0)
			return -1;
	}
	return job_delete(job, JOB_INBOX, err);
}
