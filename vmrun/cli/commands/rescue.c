#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/state/link/link.h"
#include "vmrun/task/launch/follow.h"
#include "vmrun/task/launch/rescue_tar.h"

/* Writes to PATH.partial and then renames, so that an interrupted archive never looks complete. */
static int write_archive(const struct places *places, struct task *task, const char *path,
			 struct err *err)
{
	AUTO_FREE char *partial = xasprintf("%s.partial", path);
	AUTO_FD int out = -1;

	errno = EEXIST;
	if (!file_exists(path))
		out = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (out < 0) {
		err_sys(err, "cannot create %s", path);
		return err_hint(err, "Name a new file, in a folder that you can write to.");
	}
	say("reading the disk of task %s through libguestfs, which can take a minute", task->name);
	if (rescue_tar(places, task, out, err) < 0 || file_rename_synced(partial, path, err) < 0) {
		unlink(partial);
		return err_wrap(err, "cannot copy the home folder of task %s", task->name);
	}
	say("wrote %s. The guest made all that is in it, so run nothing there, not even git", path);
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = task_own(call->places.state, name, 0, &task, err);

	if (lock < 0 || (!task_is_away(&task) && task_check_disk(&task, err) < 0) ||
	    launching_adjust_limits(call, &task, err) < 0)
		return -1;
	if (option_given(call, "tar"))
		return write_archive(&call->places, &task, option_value(call, "tar"), err);
	if (launch_rescue(&call->places, &task, lock, err) < 0) {
		err_wrap(err, "cannot rescue task %s", name);
		if (err->code == LINK_UNREACHABLE)
			return -1;
		return err_hint(err, "Copy its files out with: vmrun rescue --tar FILE %s", name);
	}
	follow_say_left_behind(name, task.left_behind);
	say("saved the work on the disk as %s/latest. Next: vmrun review %s", name, name);
	return 0;
}

const struct command rescue_command = {
	.name = "rescue",
	.operands = "TASK",
	.summary = "Save the work on the disk of a VM that died",
	.details = "A clean VM reads a copy of the disk, and saves as the task would have.\n"
		   "The disk does not change, and the host never mounts it.\n",
	.options =
		(const struct option[]){
			{ "tar", "FILE", "Instead, archive its home folder, ignored files too", 0 },
			OPTION_SETTING("limit"),
			{ 0 } },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
