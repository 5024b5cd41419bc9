#include "vmrun/state/job/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/store/known_stores.h"
#include "vmrun/state/store/task_record.h"

#define JOBS_DIR "jobs"
#define LOCK_SUFFIX ".lock"
#define FILE_MAX (512 << 20)
#define NO_PROJECT "none"

int job_at(const struct places *client, const char *task, struct job *out, struct err *err)
{
	if (task_check_name(task, err) < 0)
		return -1;
	out->task = xstrdup(task);
	out->dir = xasprintf("%s/" JOBS_DIR "/%s", client->state, task);
	out->places = (struct places){ .config = xstrdup(client->config),
				       .state = job_path(out, JOB_STORE),
				       .data = xstrdup(client->data),
				       .client_state = xstrdup(client->state) };
	return 0;
}

int job_list(const struct places *client, struct strv *tasks, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/" JOBS_DIR, client->state);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		if (task_check_name(names.items[i], &ignored) == 0)
			strv_push(tasks, names.items[i]);
	return 0;
}

char *job_path(const struct job *job, const char *file)
{
	return xasprintf("%s/%s", job->dir, file);
}

/* NFS remembers which names a folder has, for up to a minute, unless the folder is opened. */
static char *fresh_path(const struct job *job, const char *file)
{
	char *path = job_path(job, file);
	AUTO_FREE char *folder = xstrndup(path, strrchr(path, '/') - path);
	AUTO_FD int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	(void)opened;
	return path;
}

bool job_exists(const struct job *job)
{
	return file_exists(job->dir);
}

bool job_has(const struct job *job, const char *file)
{
	AUTO_FREE char *path = fresh_path(job, file);

	return file_exists(path);
}

int job_read(const struct job *job, const char *file, struct buf *out, struct err *err)
{
	AUTO_FREE char *path = fresh_path(job, file);

	return file_read(path, FILE_MAX, out, err);
}

int job_write(const struct job *job, const char *file, const struct buf *content, struct err *err)
{
	AUTO_FREE char *path = job_path(job, file);

	return file_replace(path, content ? buf_str(content) : "", content ? content->len : 0, err);
}

int job_delete(const struct job *job, const char *file, struct err *err)
{
	AUTO_FREE char *path = fresh_path(job, file);

	return file_exists(path) ? dir_remove_synced(path, err) : 0;
}

/* The lock is beside the folder, since NFS cannot remove a folder in which a file is open. */
int job_lock(struct job *job, int timeout_ms, struct err *err)
{
	AUTO_FREE char *jobs = xasprintf("%s/" JOBS_DIR, job->places.client_state);
	AUTO_FREE char *path = xasprintf("%s" LOCK_SUFFIX, job->dir);

	while (job->lock < 0) {
		if (!file_exists(jobs) && dir_make(jobs, 0700, err) < 0)
			return -1;
		job->lock = file_lock(path, LOCK_EX, timeout_ms, err);
		if (job->lock < 0)
			return err_wrap(err, "task %s is in use", job->task);
		if (!fd_is_at(job->lock, path))
			close_fd(&job->lock);
	}
	return 0;
}

int job_read_id(struct job *job, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (job_read(job, JOB_ID, &text, err) < 0 && err->code != ENOENT)
		return -1;
	job->id = strtoull(buf_str(&text), NULL, 10);
	return 0;
}

static int read_record(const struct job *job, struct task *out, struct err *err)
{
	AUTO_FREE char *record = xasprintf(JOB_STORE "/tasks/%s/" TASK_RECORD, job->task);

	free(fresh_path(job, record));
	return task_record_read(job->places.state, job->task, out, err);
}

static void describe_placeholder(const struct job *job, struct task *out)
{
	*out = (struct task){ .name = xstrdup(job->task),
			      .dir = xasprintf("%s/tasks/%s", job->places.state, job->task),
			      .repo = xstrdup("/"),
			      .vm.image = xstrdup(""),
			      .state = TASK_STOPPED,
			      .exit_code = NO_EXIT_CODE };
	project_at(job->places.state, NO_PROJECT, &out->project);
}

int job_write_placeholder(const struct job *job, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = -1;

	describe_placeholder(job, &task);
	lock = task_create(job->places.state, &task, err);
	return lock < 0 && err->code != EEXIST ? -1 : 0;
}

int job_read_task(const struct job *job, struct task *out, struct err *err)
{
	bool has_order = job_has(job, JOB_ORDER);

	if (!has_order && !job_has(job, JOB_ID))
		return task_read(job->places.state, job->task, out, err);
	if (read_record(job, out, err) < 0) {
		if (err->code != ENOENT || !has_order)
			return -1;
		describe_placeholder(job, out);
	}
	if (!has_order)
		return 0;
	out->state = TASK_STARTING;
	out->exit_code = NO_EXIT_CODE;
	out->ended_s = 0;
	str_replace(&out->error, NULL);
	str_replace(&out->queued_for, job->stage == JOB_QUEUED ? job->slurm.words : NULL);
	out->needs_key = job_has(job, JOB_NEEDS_KEY);
	return 0;
}

/* The outcome of a job that has ended. */

static char *say_how_it_ended(const struct job *job)
{
	if (job->id == 0)
		return xstrdup("its job was never submitted");
	return xasprintf("Slurm job %" PRIu64 " ended%s%s", job->id,
			 job->slurm.words[0] ? " as " : "", job->slurm.words);
}

static char *say_why_it_never_started(const struct job *job)
{
	AUTO_FREE char *how = say_how_it_ended(job);
	AUTO(buf_free) struct buf text = { 0 };
	const char *last_line;
	struct err ignored;

	if (job_read(job, JOB_FAILURE, &text, &ignored) == 0)
		return buf_take(&text);
	if (job->id == 0)
		return take_ptr(&how);
	if (job_has(job, JOB_NEEDS_KEY))
		return xasprintf("%s, while it waited for a key", how);
	if (job_read(job, JOB_LOG, &text, &ignored) < 0 && str_eq(job->slurm.words, "FAILED"))
		return xasprintf("%s. Its node must be able to write in %s", how, job->dir);
	buf_chomp(&text);
	last_line = strrchr(buf_str(&text), '\n');
	return xasprintf("%s, before the command started%s%s", how, text.len > 0 ? ": " : "",
			 last_line ? last_line + 1 : buf_str(&text));
}

static int record_outcome(const struct job *job, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	bool has_order = job_has(job, JOB_ORDER);
	AUTO_FD int lock = -1;

	if (has_order && job_write_placeholder(job, err) < 0)
		return -1;
	/* Nobody has the lock now, so this also notes a supervisor that was killed. */
	lock = task_own(job->places.state, job->task, 0, &task, err);
	if (lock < 0)
		return err->code == ENOENT ? 0 : -1;
	if (has_order && task.state != TASK_DISCARDED) {
		task.state = job_has(job, JOB_STOPPED) ? TASK_STOPPED : TASK_CRASHED;
		task.exit_code = NO_EXIT_CODE;
		task.ended_s = time(NULL);
		free(task.error);
		task.error = task.state == TASK_CRASHED ? say_why_it_never_started(job) : NULL;
	} else if (task.state == TASK_CRASHED && job_has(job, JOB_LOG) &&
		   !str_eq(job->slurm.words, "COMPLETED")) {
		AUTO_FREE char *how = say_how_it_ended(job);
		AUTO_FREE char *why = task.error;

		task.error = xasprintf("%s: %s", how, why ?: "its VM was killed");
	} else {
		return 0;
	}
	return task_record_write(&task, err);
}

/* Each step can be repeated. The id goes last: with it, the store passes to the login node. */
static int settle(const struct job *job, struct err *err)
{
	/* A full disk is no reason to fail: the request may be one that makes room. */
	if (record_outcome(job, err) < 0 && err->code != ENOSPC && err->code != EDQUOT)
		return -1;
	if (job_delete(job, JOB_ORDER, err) < 0)
		return -1;
	for (const char *const *file = ARGV(JOB_NEEDS_KEY, JOB_STOPPED, JOB_FAILURE, JOB_LOG,
					    JOB_SOCKET, JOB_STEPS, JOB_ID);
	     *file; file++)
		if (job_delete(job, *file, err) < 0)
			return -1;
	return 0;
}

/* Whoever else has the lock is settling the job, or submitting the next. */
static int try_to_settle(struct job *job, struct err *err)
{
	bool had_lock = job->lock >= 0;
	uint64_t ended_id = job->id;
	int result;

	job->stage = JOB_BUSY;
	if (job_lock(job, 0, err) < 0)
		return err->code == EWOULDBLOCK ? 0 : -1;
	result = job_read_id(job, err);
	if (result == 0 && (job->id == ended_id || job->id == 0)) {
		result = settle(job, err);
		job->stage = JOB_NONE;
		job->id = 0;
	}
	if (!had_lock)
		close_fd(&job->lock);
	return result;
}

static int judge(struct job *job, const struct strv *listed, struct err *err)
{
	AUTO_FREE char *suffix = xasprintf("/" JOBS_DIR "/%s", job->task);
	AUTO(task_free) struct task task = { 0 };
	bool has_order = job_has(job, JOB_ORDER);

	job->slurm = slurm_find(listed, job->id, suffix);
	if (job->id == 0 && !has_order)
		job->stage = JOB_NONE;
	else if (job->slurm.phase == SLURM_ENDED)
		return try_to_settle(job, err);
	else if (has_order && job->slurm.phase != SLURM_ENDING)
		job->stage = job->slurm.phase == SLURM_QUEUED ? JOB_QUEUED : JOB_STARTING;
	else if (job->slurm.phase == SLURM_RUNNING && read_record(job, &task, err) == 0 &&
		 task_is_live(&task))
		job->stage = JOB_RUNNING;
	else
		job->stage = JOB_BUSY;
	return 0;
}

/* An id is stored only once sbatch has returned, so squeue lists each that was read before it. */
int job_look(struct job *jobs, size_t len, struct err *err)
{
	AUTO(strv_free) struct strv listed = { 0 };
	bool any_id = false;
	struct err silence;
	bool is_silent;

	for (size_t i = 0; i < len; i++) {
		if (job_read_id(&jobs[i], err) < 0)
			return -1;
		any_id |= jobs[i].id > 0;
	}
	is_silent = any_id && slurm_list(&listed, &silence) < 0;
	for (size_t i = 0; i < len; i++)
		if ((!is_silent || jobs[i].id == 0) && judge(&jobs[i], &listed, err) < 0)
			return -1;
	if (is_silent)
		*err = silence;
	return is_silent ? -1 : 0;
}

/* The job does nothing until it has read its id. So one whose answer was lost does no harm. */
int job_submit(struct job *job, const struct strv *options, const char *const *argv,
	       struct err *err)
{
	AUTO_FREE char *log = job_path(job, JOB_LOG);
	AUTO(strv_free) struct strv all = { 0 };
	AUTO(buf_free) struct buf id = { 0 };
	struct err ignored;

	strv_push_owned(&all, xasprintf("--job-name=vmrun-%s", job->task));
	strv_push_owned(&all, xasprintf("--chdir=%s", job->dir));
	strv_extend(&all, strv_array(options));
	if (known_stores_add(&job->places, err) < 0 ||
	    slurm_submit(job->dir, &all, job_has(job, JOB_ORDER) ? log : "/dev/null", argv,
			 &job->id, err) < 0)
		return -1;
	buf_printf(&id, "%" PRIu64 "\n", job->id);
	if (job_write(job, JOB_ID, &id, err) == 0)
		return 0;
	slurm_cancel(job->id, &ignored);
	return -1;
}

int job_remove(const struct job *job, struct err *err)
{
	AUTO_FREE char *lock = xasprintf("%s" LOCK_SUFFIX, job->dir);

	if (dir_remove(job->dir, err) < 0)
		return -1;
	known_stores_remove(&job->places);
	return dir_remove_synced(lock, err);
}

void job_free(struct job *job)
{
	free(job->task);
	free(job->dir);
	places_free(&job->places);
	close_fd(&job->lock);
}
