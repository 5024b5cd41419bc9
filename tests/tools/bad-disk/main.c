/*
 * bad-disk [OPTION...] DISK COMMAND...: runs a command as if the folder DISK were a disk that
 * fails, and cuts its power once the command and all that it started have ended. Exits as the
 * command did.
 *
 *   -f N:FAULT  at the Nth call that changes the disk, by whatever process:
 *                 EIO     that call fails
 *                 ENOSPC  so does each later one but a removal, until DISK.full is deleted
 *                 kill    its caller is killed
 *                 power   so is each later caller, and DISK.off appears
 *   -l PERCENT  the chance that a change which was not synced survives the cut (0)
 *   -s SEED     for those chances
 *   -i GLOB     syncs of paths that match do nothing, as if they were not in the program
 *
 * DISK.calls gets a line for each call. strace cannot do this job: it counts the calls of each
 * process apart, so the first process to make an Nth call hides that of every later one.
 */
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "tests/tools/bad-disk/calls.h"
#include "tests/tools/bad-disk/medium.h"

#define USAGE "usage: bad-disk [-f N:FAULT]... [-l PERCENT] [-s SEED] [-i GLOB] DISK COMMAND..."
#define REAP_INTERVAL_MS 10

struct disk {
	char *path;
	char *full_marker;
	char *off_marker;
	FILE *log;
	struct strv faults;
	const char *ignored_syncs;
	int luck_percent;
	long calls;
};

static void mark(const char *marker)
{
	struct err failure;

	if (file_write(marker, "", 0, 0600, &failure) < 0)
		errx(EXIT_FAILURE, "%s", failure.text);
}

/* Counts a call, and returns the fault that is planned for it, or "". */
static const char *next_fault(struct disk *disk)
{
	AUTO_FREE char *number = xasprintf("%ld:", ++disk->calls);

	for (size_t i = 0; i < disk->faults.len; i++)
		if (str_after(disk->faults.items[i], number))
			return str_after(disk->faults.items[i], number);
	return "";
}

/* Returns the errno with which the call fails, or 0. */
static int strike(struct disk *disk, const struct call *call, pid_t caller)
{
	const char *fault = file_exists(disk->off_marker) ? "off" : next_fault(disk);

	fprintf(disk->log, "%ld\t%s\t%s\t%s\n", disk->calls, fault, call->name, call->path);
	if (str_eq(fault, "power"))
		mark(disk->off_marker);
	if (str_eq(fault, "ENOSPC"))
		mark(disk->full_marker);
	if (str_eq(fault, "kill") || file_exists(disk->off_marker))
		kill(caller, SIGKILL);
	if (str_eq(fault, "ENOSPC") ||
	    (call->effect != EFFECT_REMOVE && file_exists(disk->full_marker)))
		return ENOSPC;
	return fault[0] ? EIO : 0;
}

/* Syncs end here, so the test does not wait for the real disk. */
static void decide(struct disk *disk, const struct seccomp_notif *request,
		   struct seccomp_notif_resp *response)
{
	AUTO(call_free) struct call call = { 0 };
	bool on_disk = call_read(request, disk->path, &call);
	bool is_sync = call.effect == EFFECT_SYNC || call.effect == EFFECT_SYNC_ALL;

	response->error = on_disk ? -strike(disk, &call, (pid_t)request->pid) : 0;
	if (response->error)
		return;
	if (!on_disk || !is_sync)
		response->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (fnmatch(disk->ignored_syncs, call.path, 0) == 0)
		return;
	else if (call.effect == EFFECT_SYNC)
		medium_sync(call.route);
	else
		medium_sync_all(disk->path);
}

static void answer(struct disk *disk, int listener)
{
	struct seccomp_notif request = { 0 };
	struct seccomp_notif_resp response = { 0 };

	/* Its caller may have been killed meanwhile. */
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0) {
		if (errno == ENOENT)
			return;
		err(EXIT_FAILURE, "cannot receive a call");
	}
	response.id = request.id;
	decide(disk, &request, &response);
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* Returns the command's status, once we have no descendant left. */
static int serve(struct disk *disk, int listener, pid_t command)
{
	struct pollfd watch = { .fd = listener, .events = POLLIN };
	int result = 0, status;

	for (;;) {
		pid_t ended = waitpid(-1, &status, watch.revents & POLLHUP ? 0 : WNOHANG);

		if (ended < 0)
			return result;
		if (ended == command)
			result = spawn_status(status);
		if (poll(&watch, 1, REAP_INTERVAL_MS) > 0 && watch.revents & POLLIN)
			answer(disk, listener);
	}
}

static int run(struct disk *disk, char **argv)
{
	AUTO(msg_free) struct msg msg = { .type = MSG_DONE };
	int ours, theirs, listener;
	struct err failure;
	pid_t command;

	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || channel_pair(&ours, &theirs, &failure) < 0 ||
	    (command = fork()) < 0)
		err(EXIT_FAILURE, "cannot start %s", argv[0]);
	if (command == 0) {
		if (channel_send_fd(theirs, &msg, calls_intercept(), &failure) == 0)
			execvp(argv[0], argv);
		_exit(127);
	}
	close(theirs);
	if (channel_recv_fd(ours, &msg, &listener, NO_TIMEOUT, &failure) < 0)
		errx(EXIT_FAILURE, "cannot start %s: %s", argv[0], failure.text);
	return serve(disk, listener, command);
}

static void open_disk(struct disk *disk, const char *path)
{
	AUTO_FREE char *log = xasprintf("%s.calls", path);
	struct rlimit files;

	disk->path = realpath(path, NULL);
	disk->full_marker = xasprintf("%s.full", path);
	disk->off_marker = xasprintf("%s.off", path);
	disk->log = fopen(log, "we");
	if (!disk->path || !disk->log || getrlimit(RLIMIT_NOFILE, &files) < 0)
		err(EXIT_FAILURE, "cannot open %s", path);
	setlinebuf(disk->log);
	/* The medium holds every inode open. */
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	unlink(disk->full_marker);
	unlink(disk->off_marker);
	medium_sync_all(disk->path);
}

int main(int argc, char **argv)
{
	static struct disk disk = { .ignored_syncs = "" };
	int option, status;

	while ((option = getopt(argc, argv, "+f:l:s:i:")) != -1) {
		if (option == 'f')
			strv_push(&disk.faults, optarg);
		else if (option == 'l')
			disk.luck_percent = (int)strtol(optarg, NULL, 10);
		else if (option == 's')
			srandom(strtoul(optarg, NULL, 10));
		else if (option == 'i')
			disk.ignored_syncs = optarg;
		else
			errx(2, USAGE);
	}
	if (argc - optind < 2)
		errx(2, USAGE);
	open_disk(&disk, argv[optind]);
	status = run(&disk, argv + optind + 1);
	medium_cut_power(disk.path, disk.luck_percent);
	return status;
}
