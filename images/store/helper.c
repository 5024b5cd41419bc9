#include "images/store/helper.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/cleanup.h"

static void explain(const char *program, int status, int reason, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	ssize_t len = pread(reason, buf_reserve(&text, ERR_TEXT_MAX), ERR_TEXT_MAX, 0);

	buf_commit(&text, len > 0 ? len : 0);
	buf_chomp(&text);
	if (text.len > 0)
		err_format(err, 0, "%s", text.data);
	else
		err_format(err, 0, "%s ended with status %d", basename(program), status);
}

int helper_run(struct spawn spawn, struct err *err)
{
	AUTO_FD int reason = memfd_create("reason", MFD_CLOEXEC);
	pid_t pid;
	int status;

	if (reason < 0)
		return err_sys(err, "cannot start %s", spawn.argv[0]);
	assert(spawn.fd_count < SPAWN_FDS_MAX);
	spawn.fds[spawn.fd_count++] = reason;
	pid = spawn_start(&spawn, err);
	status = pid < 0 ? -1 : spawn_wait(pid, err);
	if (status > 0)
		explain(spawn.argv[0], status, reason, err);
	return status;
}
