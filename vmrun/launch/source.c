#include "vmrun/launch/source.h"

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/launch/saving.h"
#include "vmrun/project/seed.h"

bool source_is_of_project(const struct places *places, const struct task *task,
			  const struct checkout *checkout)
{
	AUTO(project_free) struct project project = { 0 };

	project_for_checkout(places->state, checkout, &project);
	return str_eq(project.id, task->project.id);
}

int source_open_checkout(const struct places *places, const struct task *task, const char *dir,
			 struct checkout *out, struct err *err)
{
	if (checkout_open(dir ?: task->repo, out, err) < 0)
		return dir ? -1 : err_wrap(err, "the checkout of task %s is gone", task->name);
	if (source_is_of_project(places, task, out))
		return 0;
	err_format(err, 0, "task %s belongs to another repository than %s", task->name, out->top);
	return dir ? err_hint(err, "Leave --repo out, or name a worktree of %s", task->repo) : -1;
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

int source_prepare(const struct places *places, const char *name, const char *dir,
		   struct checkout *checkout, char **base, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, name, &task, err) < 0 ||
	    source_open_checkout(places, &task, dir, checkout, err) < 0)
		return -1;
	if (!task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", name);
	source_refresh(places, &task, clock_deadline(GUEST_SAVE_TIMEOUT_MS));
	return seed_read_base(&task.project, name, base, err);
}
