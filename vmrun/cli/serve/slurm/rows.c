/* Tells how the client's jobs are, from their files and one squeue. It asks no node. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/wire/channel.h"
#include "vmrun/cli/serve/slurm/slurm.h"

struct jobs {
	struct job *items;
	size_t len;
};

static void jobs_free(struct jobs *jobs)
{
	for (size_t i = 0; i < jobs->len; i++)
		job_free(&jobs->items[i]);
	free(jobs->items);
}

static int find_jobs(const struct serving *serving, struct jobs *out, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (job_list(&serving->places, &names, err) < 0)
		return -1;
	out->items = xcalloc(names.len + 1, sizeof(*out->items));
	for (size_t i = 0; i < names.len; i++) {
		if (serving->task && !str_eq(serving->task, names.items[i]))
			continue;
		out->items[out->len] = (struct job)JOB_INIT;
		if (job_at(&serving->places, names.items[i], &out->items[out->len++], err) < 0)
			return -1;
	}
	return 0;
}

/* silence is why Slurm did not answer, or NULL. */
static int send_row(int fd, const struct job *job, const struct err *silence, struct err *err)
{
	AUTO(msg_free) struct msg row = { .type = LINK_TASK };
	AUTO(task_free) struct task task = { 0 };

	msg_add(&row, "name", job->task);
	if (silence && job->id > 0) {
		msg_add(&row, "unreachable", silence->text);
	} else if (job_read_task(job, &task, err) == 0) {
		AUTO_FREE char *objects = project_task_objects(&task.project, task.name);

		serve_describe_task(&job->places, &task, &row);
		inbox_describe(job, &task, &row);
		msg_add_u64(&row, "disk_use_bytes", dir_usage(task.dir) + dir_usage(objects));
	} else {
		return err->code == ENOENT ? 0 : -1;
	}
	return channel_send(fd, &row, err);
}

int slurm_send_rows(struct serving *serving, struct err *err)
{
	AUTO(jobs_free) struct jobs jobs = { 0 };
	struct err silence;
	bool is_silent;

	if (find_jobs(serving, &jobs, err) < 0)
		return -1;
	is_silent = job_look(jobs.items, jobs.len, err) < 0;
	if (is_silent && err->code != SLURM_UNREACHABLE)
		return -1;
	if (is_silent)
		silence = *err;
	for (size_t i = 0; i < jobs.len; i++)
		if (send_row(serving->fd, &jobs.items[i], is_silent ? &silence : NULL, err) < 0)
			return -1;
	return 0;
}
