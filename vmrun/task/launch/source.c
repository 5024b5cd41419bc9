#include "vmrun/task/launch/source.h"

#include <libgen.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/project/location.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/task/launch/saving.h"

static int open_at(const struct task *task, const char *dir, struct checkout *out, struct err *err)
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

	if (open_at(task, first, out, err) == 0 || open_at(task, second, out, err) == 0)
		return 0;
	if (location_read(&task->project, &location, err) < 0)
		return -1;
	for (size_t i = 0; i < location.common_dirs.len; i++)
		if (open_at(task, dirname(location.common_dirs.items[i]), out, err) == 0)
			return 0;
	err_set(err, "the checkout of task %s is gone from %s", task->name, task->repo);
	return err_hint(err,
			"Run this in the repository as it is now. If that lacks the task's base, "
			"first run there: vmrun fetch %s",
			task->name);
}

int source_open_checkout(const struct task *task, struct checkout *out, struct err *err)
{
	return open_any(task, ".", task->repo, out, err);
}

bool source_refresh(const struct places *places, const struct task *task, int64_t deadline)
{
	struct err err = { 0 };

	if (task_is_live(task)) {
		if (saving_request(places, task->name, deadline, &err) == 0)
			return true;
		say("warning: using an earlier save of task %s: %s", task->name, err.text);
	} else if (task->unsaved && task->state != TASK_DISCARDED) {
		say("warning: task %s may have unsaved work on its disk, which is left out; "
		    "'vmrun rescue %s' saves it",
		    task->name, task->name);
	}
	return err.code != ETIMEDOUT;
}

int source_prepare(const struct places *places, const char *dir, struct checkout *checkout,
		   struct task *heir, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, heir->from, &task, err) < 0)
		return -1;
	if (dir && open_at(&task, dir, checkout, err) < 0)
		return err_hint(err, "Leave --repo out, or name a worktree of %s", task.repo);
	if (!dir && open_any(&task, task.repo, ".", checkout, err) < 0)
		return -1;
	if (!task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", task.name);
	source_refresh(places, &task, clock_deadline(GUEST_SAVE_TIMEOUT_MS));
	project_at(places->state, task.project.id, &heir->project);
	if (location_note(&task.project, checkout, err) < 0)
		return -1;
	if (seed_read_base(&task.project, task.name, &heir->base, err) < 0)
		return -1;
	if (task.base && !heir->base) {
		err_set(err, "task %s has only its logs left", task.name);
		return err_hint(err, "Start at the commit that it did with: vmrun run --base %s",
				task.base);
	}
	return 0;
}
