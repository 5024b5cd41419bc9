/* Fills a new job's store with hard links into another. No file in either is ever rewritten. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/spawn.h"
#include "vmrun/cli/serve/slurm/slurm.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/task/fork/fork.h"

/* Links the tree at from into the folder top/folder, under its own name. */
static int link_tree(const char *from, const char *top, const char *folder, struct err *err)
{
	AUTO_FREE char *into = xasprintf("%s/%s", top, folder);

	if (dir_make(into, 0700, err) < 0 ||
	    spawn_check(&(struct spawn){ .argv = ARGV("cp", "--recursive", "--no-dereference",
						      "--link", "--", from, into) },
			NULL, err) < 0)
		return -1;
	return dir_sync_tree(top, folder, err);
}

int branch_link_copy(const struct job *job, const char *copy_dir, struct err *err)
{
	AUTO_FREE char *root = copies_root(job->places.state);
	AUTO_FREE char *scratch = xasprintf("%s/" COPIES_SCRATCH, root);

	return dir_make(scratch, 0700, err) < 0 ? -1
						: link_tree(copy_dir, root, COPIES_COPIES, err);
}

static void move_path(char **path, const char *old_root, const char *new_root)
{
	AUTO_FREE char *old = *path;

	*path = path_is_within(old, old_root) ? xasprintf("%s%s", new_root, old + strlen(old_root))
					      : xstrdup(old);
}

static int link_copies(const struct job *original, const struct job *fork, struct task *task,
		       struct err *err)
{
	AUTO_FREE char *old_root = copies_root(original->places.state);
	AUTO_FREE char *new_root = copies_root(fork->places.state);
	AUTO(strv_free) struct strv linked = { 0 };

	for (size_t i = 0; i < task->shares.len; i++) {
		AUTO_FREE char *copy = copies_find(task, task->shares.items[i].dir);

		if (copy && !strv_contains(&linked, copy)) {
			if (branch_link_copy(fork, copy, err) < 0)
				return -1;
			strv_push(&linked, copy);
		}
		move_path(&task->shares.items[i].dir, old_root, new_root);
	}
	move_path(&task->repo, old_root, new_root);
	return 0;
}

static int link_project(const struct job *fork, struct project *project, struct err *err)
{
	AUTO_FD int imports = import_lock(project, err);
	AUTO_FD int refs = imports < 0 ? -1 : project_lock(project, err);
	AUTO_FREE char *id = xstrdup(project->id);

	if (refs < 0 || link_tree(project->dir, fork->places.state, "projects", err) < 0)
		return -1;
	project_free(project);
	project_at(fork->places.state, id, project);
	/* Each store has locks of its own. */
	for (const char *const *name = ARGV("lock", "import.lock", PROJECT_LAYER_LOCK); *name;
	     name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", project->dir, *name);

		if (dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

int branch_off(const struct job *original, const struct job *fork, struct err *err)
{
	AUTO(fork_point_free) struct fork_point point = FORK_POINT_INIT;
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = -1;

	if (task_read(original->places.state, original->task, &task, err) < 0)
		return -1;
	fork_describe(&task, fork->task);
	if (fork_take_snapshot(&original->places, &task, &point, err) < 0 ||
	    link_copies(original, fork, &task, err) < 0 ||
	    link_project(fork, &task.project, err) < 0)
		return -1;
	task.state = TASK_STOPPED;
	lock = task_create(fork->places.state, &task, err);
	if (lock < 0 || fork_make_disk(&task, &point, err) < 0 ||
	    fork_refs_write(&task.project, task.name, original->task, &point.refs, err) < 0)
		return -1;
	return seed_purge(&task.project, original->task, err);
}

int serve_branch(struct serving *serving, struct err *err)
{
	AUTO(job_free) struct job fork = JOB_INIT;
	struct places client = serving->places;

	if (!serving->is_step)
		return err_set(err, "it has no job");
	client.state = client.client_state;
	if (job_at(&client, msg_get(&serving->request, "fork") ?: "", &fork, err) < 0)
		return -1;
	return branch_off(serving->job, &fork, err);
}
