#include "vmrun/task/client/inbox_run.h"

#include <jansson.h>
#include <sys/mman.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "vmrun/vm/inbox/launch.h"

#define SAID_MAX 16384

static void read_said(int file, struct buf *out)
{
	ssize_t len = pread(file, buf_reserve(out, SAID_MAX), SAID_MAX, 0);

	buf_commit(out, MAX(len, 0));
	buf_chomp(out);
}

/* The inbox logs one event. Only that of a refusal has a reason. */
static int check_outcome(int status, int events, int errors, struct err *err)
{
	AUTO(buf_free) struct buf line = { 0 };
	AUTO(buf_free) struct buf said = { 0 };
	json_auto_t *event = NULL;
	const char *reason;

	read_said(events, &line);
	read_said(errors, &said);
	event = json_loads(buf_str(&line), 0, NULL);
	reason = json_string_value(json_object_get(event, "reason"));
	if (reason && status == 0)
		return err_set(err, "%s", reason);
	if (status != 0)
		return err_set(err, "%s", said.len > 0 ? said.data : "the inbox was killed");
	return 0;
}

int inbox_run(const struct places *places, const struct task *task, const char *service, int stream,
	      struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-inbox", err);
	AUTO_FREE char *scratch = task_path(task, VM_SCRATCH);
	AUTO_FD int events = memfd_create("events", MFD_CLOEXEC);
	AUTO_FD int errors = memfd_create("errors", MFD_CLOEXEC);
	AUTO_FREE char *limits = NULL;
	struct err ignored;
	int status;
	pid_t pid;

	if (events < 0 || errors < 0)
		return err_sys(err, "cannot start an inbox");
	if (!program || dir_make(scratch, 0700, err) < 0)
		return -1;
	limits = limits_variable_for(&task->vm.limits);
	pid = spawn_start(
		&(struct spawn){ .argv = ARGV(program, service, places->state, task->project.id,
					      task->name, scratch),
				 .env = ARGV(limits),
				 .fds = { SPAWN_NULL, events, errors, [INBOX_STREAM_FD] = stream },
				 .fd_count = INBOX_STREAM_FD + 1 },
		err);
	status = pid < 0 ? -1 : spawn_wait(pid, err);
	dir_remove(scratch, &ignored);
	return status < 0 ? -1 : check_outcome(status, events, errors, err);
}
