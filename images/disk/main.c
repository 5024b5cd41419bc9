/*
 * vmrun-disk KERNEL ROOT OVERLAY SCRATCH_DIR kvm|tcg CHAIN...: writes the home folder on a task's
 * disk to standard output, as a tar archive. The reason for a failure goes to standard error, for
 * extract_home() to pass on. The image is trusted; the overlay, and all that comes of it, is not.
 *
 * A child runs libguestfs, whose calls can block for ever. This process checks what the child
 * sends, and keeps the time.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "images/archive/tar_filter.h"
#include "images/disk/home_reader.h"
#include "images/disk/workspace.h"

#define START_TIMEOUT_MS (5 * 60 * 1000)
#define SILENCE_TIMEOUT_MS (2 * 60 * 1000)

/* The child's failure, in memory that it shares with its parent. */
struct report {
	bool failed;
	struct err err;
};

static _Noreturn void run_reader(bool kvm, int out, struct report *report)
{
	struct pollfd parent = { .fd = out };

	/* getppid() sees nothing outside a PID namespace, but a dead parent breaks the pipe. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || poll(&parent, 1, 0) != 0)
		_exit(1);
	/* Nothing that libguestfs starts may write to the archive. */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	report->failed = home_reader_send(kvm, out, &report->err) < 0;
	_exit(report->failed);
}

static int copy_home(bool kvm, struct report *report, struct err *err)
{
	static const struct tar_filter_limits limits = {
		.start_ms = START_TIMEOUT_MS,
		.silence_ms = SILENCE_TIMEOUT_MS,
		.max_bytes = TAR_FILTER_MAX_BYTES,
	};
	int ends[2];
	pid_t reader;
	int copied;
	int status;

	if (pipe2(ends, O_CLOEXEC) < 0 || (reader = fork()) < 0)
		return err_sys(err, "cannot start libguestfs");
	if (reader == 0) {
		close(ends[0]);
		run_reader(kvm, ends[1], report);
	}
	close(ends[1]);
	copied = tar_filter_copy(ends[0], STDOUT_FILENO, &limits, err);
	if (copied < 0)
		kill(reader, SIGKILL);
	status = spawn_wait(reader, err);
	/* The reader's reason comes first: a broken archive is only its result. */
	if (report->failed) {
		*err = report->err;
		return -1;
	}
	if (copied < 0 || status < 0)
		return -1;
	return status == 0 ? 0 : err_set(err, "libguestfs ended with status %d", status);
}

static int run(char **args, size_t count, struct err *err)
{
	const struct workspace workspace = {
		.kernel = args[0],
		.root = args[1],
		.overlay = args[2],
		.scratch_dir = args[3],
		.chain = args + 5,
		.chain_len = count - 5,
	};
	struct report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (report == MAP_FAILED)
		return err_sys(err, "cannot start libguestfs");
	if (fd_ensure_standard_streams(err) < 0 || workspace_enter(&workspace, err) < 0)
		return -1;
	return copy_home(str_eq(args[4], "kvm"), report, err);
}

int main(int argc, char **argv)
{
	struct err err;
	bool failed;

	if (argc < 7) {
		fputs("usage: vmrun-disk KERNEL ROOT OVERLAY SCRATCH_DIR kvm|tcg CHAIN...\n",
		      stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	failed = run(argv + 1, argc - 1, &err) < 0;
	if (failed)
		fprintf(stderr, "%s\n", err.text);
	/* Not exit(): a sanitizer's leak check would fork into a PID namespace that has ended. */
	_exit(failed);
}
