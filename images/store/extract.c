/* Runs vmrun-disk, so that no other program has to load libguestfs. */
#include "images/store/extract.h"

#include <sys/mman.h>

#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/os/program.h"
#include "common/os/spawn.h"

/* How the dynamic loader ends when a library is missing. */
#define STATUS_CANNOT_LOAD 127

static int explain(int status, int reason, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	ssize_t len = pread(reason, buf_reserve(&text, ERR_TEXT_MAX), ERR_TEXT_MAX, 0);

	if (len <= 0)
		return err_set(err, "vmrun-disk ended with status %d", status);
	buf_commit(&text, len);
	buf_chomp(&text);
	err_set(err, "%s", buf_str(&text));
	if (status == STATUS_CANNOT_LOAD)
		err_hint(err, "Install libguestfs (Debian's package is libguestfs0).");
	return -1;
}

int extract_home(const struct image *image, const char *overlay, bool kvm, const char *scratch_dir,
		 int out, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-disk", err);
	AUTO_FD int reason = memfd_create("reason", MFD_CLOEXEC);
	const struct spawn spawn = {
		.argv = ARGV(program, image->kernel, image->root, overlay, scratch_dir,
			     kvm ? "kvm" : "tcg"),
		.fds = { SPAWN_NULL, out, reason },
		.fd_count = 3,
	};
	pid_t pid;
	int status;

	if (!program)
		return -1;
	if (reason < 0)
		return err_sys(err, "cannot start %s", program);
	pid = spawn_start(&spawn, err);
	status = pid < 0 ? -1 : spawn_wait(pid, err);
	return status <= 0 ? status : explain(status, reason, err);
}
