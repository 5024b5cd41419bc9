#include "vmrun/state/store/task_checkout.h"

#include <libgen.h>

#include "common/base/cleanup.h"
#include "vmrun/state/project/location.h"

int task_checkout_open_at(const struct task *task, const char *dir, struct checkout *out,
			  struct err *err)
{
	AUTO(strv_free) struct strv bases = { 0 };

	if (checkout_open(dir, out, err) < 0)
		return -1;
	strv_extend(&bases, ARGV(task->base));
	if (location_matches(&task->project, out, &bases))
		return 0;
	err_format(err, 0, "task %s belongs to another repository than %s", task->name, out->top);
	checkout_free(out);
	return -1;
}

/* Tries first, then second, then the main worktree. */
static int open_any(const struct task *task, const char *first, const char *second,
		    struct checkout *out, struct err *err)
{
	AUTO(location_free) struct location location = { 0 };

	if (task_checkout_open_at(task, first, out, err) == 0 ||
	    task_checkout_open_at(task, second, out, err) == 0)
		return 0;
	if (location_read(&task->project, &location, err) < 0)
		return -1;
	for (size_t i = 0; i < location.common_dirs.len; i++)
		if (task_checkout_open_at(task, dirname(location.common_dirs.items[i]), out, err) ==
		    0)
			return 0;
	err_set(err, "the checkout of task %s is gone from %s", task->name, task->repo);
	return err_hint(err,
			"Run this in the repository as it is now. If that lacks the task's base, "
			"first run there: vmrun fetch %s",
			task->name);
}

int task_checkout_open(const struct task *task, struct checkout *out, struct err *err)
{
	return open_any(task, ".", task->repo, out, err);
}

int task_checkout_open_own(const struct task *task, struct checkout *out, struct err *err)
{
	return open_any(task, task->repo, ".", out, err);
}
