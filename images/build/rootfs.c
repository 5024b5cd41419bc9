#include "images/build/rootfs.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/wire/guest.h"
#include "images/build/subid.h"
#include "images/build/transcript.h"

#define PROBE_TIMEOUT_MS (30 * 1000)
#define READ_CHUNK 4096

/* The command that runs program as root, and as PID 1. */
static void confine(struct strv *argv, const char *program)
{
	strv_extend(argv, ARGV("unshare", "--mount", "--pid", "--mount-proc", "--kill-child"));
	if (geteuid() != 0)
		strv_extend(argv, ARGV("--map-auto", "--map-root-user"));
	strv_extend(argv, ARGV("--", program));
}

static int check_namespaces(struct err *err)
{
	AUTO(capture_free) struct capture output = { .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO(strv_free) struct strv argv = { 0 };

	confine(&argv, "true");
	if (spawn_check(&(struct spawn){ .argv = strv_array(&argv) }, &output, err) == 0)
		return 0;
	err_prepend(err, "cannot create namespaces");
	return err_hint(err, "This takes user namespaces (see that line of 'vmrun doctor') and, "
			     "unless you are root, a newuidmap that may gain privileges.");
}

static int check_apt(struct err *err)
{
	AUTO_FREE char *apt = program_find("apt-get", "apt", err);

	if (apt)
		return 0;
	err_format(err, 0, "that takes apt, which this machine lacks");
	return err_hint(
		err,
		"Run 'vmrun image build' with this same vmrun on a Debian machine or VM. Copy "
		"the folder that it names, in ~/.local/share/vmrun/images, to that place here.");
}

int rootfs_check_host(struct err *err)
{
	bool is_root = geteuid() == 0;
	const struct program_need needs[] = {
		{ "mmdebstrap", "mmdebstrap" },
		{ "mke2fs", "e2fsprogs" },
		{ "xz", "xz-utils" },
		{ "mount", "mount" },
		{ "unshare", "util-linux" },
		{ is_root ? NULL : "newuidmap", "uidmap" },
		{ 0 },
	};

	if (check_apt(err) < 0 || program_check_all(needs, err) < 0 ||
	    (!is_root && subid_check(err) < 0))
		return -1;
	return check_namespaces(err);
}

/* Only the variables that apt needs are passed on, since packages' scripts see them too. */
static void make_environment(struct strv *env, const struct base_recipe *recipe,
			     const struct sources *sources)
{
	AUTO_FREE char *folders = program_folders();
	static const char *const kept[] = {
		"APT_CONFIG", "http_proxy", "https_proxy", "ftp_proxy", "no_proxy",
	};

	for (size_t i = 0; i < ARRAY_LEN(kept); i++) {
		const char *value = getenv(kept[i]);

		if (value)
			strv_push_owned(env, xasprintf("%s=%s", kept[i], value));
	}
	strv_push(env, "LC_ALL=C.UTF-8");
	/*
	 * Debian's folders are for the packages' scripts, and our PATH for tools installed
	 * elsewhere.
	 */
	strv_push_owned(env, xasprintf("PATH=/usr/sbin:/usr/bin:/sbin:/bin:%s", folders));
	strv_push_owned(env, xasprintf("SUITE=%s", recipe->suite));
	strv_push_owned(env, xasprintf("BUILD_SOURCES=%s", sources->build));
	strv_push_owned(env, xasprintf("GUEST_SOURCES=%s", sources->guest));
	strv_push_owned(env, xasprintf("GUEST_USER=%s", GUEST_USER));
	strv_push_owned(env, xasprintf("GUEST_UID=%d", GUEST_UID));
	strv_push_owned(env, xasprintf("GUEST_GID=%d", GUEST_GID));
}

/* Reads the script's output to its end. */
static int follow(int output, struct transcript *transcript, struct progress *progress,
		  struct err *err)
{
	int64_t deadline = clock_deadline(ROOTFS_TIMEOUT_MS);

	while (clock_left_ms(deadline) > 0) {
		char chunk[READ_CHUNK];
		const char *line;
		ssize_t len;

		progress_tick(progress);
		if (clock_wait_fd(output, POLLIN, clock_deadline(PROGRESS_TICK_MS)) < 0) {
			if (errno == ETIMEDOUT)
				continue;
			return err_sys(err, "cannot wait for mmdebstrap");
		}
		len = read(output, chunk, sizeof(chunk));
		if (len <= 0)
			return len == 0 ? 0 : err_sys(err, "cannot read mmdebstrap's output");
		transcript_feed(transcript, chunk, len);
		if (transcript->step && transcript->step != progress->step)
			progress_step(progress, transcript->step);
		line = transcript_last_line(transcript);
		progress_note_output(progress, line, strlen(line));
	}
	return err_set(err, "it took more than %d minutes", ROOTFS_TIMEOUT_MS / 60000);
}

static int supervise(pid_t pid, int output, struct progress *progress, struct err *err)
{
	AUTO(transcript_free) struct transcript transcript = { 0 };
	struct err ignored;

	if (follow(output, &transcript, progress, err) < 0) {
		kill(pid, SIGKILL);
		spawn_wait(pid, &ignored);
	} else {
		int status = spawn_wait(pid, err);

		if (status <= 0)
			return status;
		err_format(err, 0, "%s failed with status %d",
			   transcript.step ? transcript.step : "starting mmdebstrap", status);
	}
	return transcript_quote(&transcript, err);
}

int rootfs_build(const char *dir, const struct base_recipe *recipe, const struct sources *sources,
		 int lock, struct progress *progress, struct err *err)
{
	AUTO_FREE char *script = program_libexec(recipe->scripts[0], err);
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FD int output = -1;
	int ends[2];
	pid_t pid;

	if (!script)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	output = ends[0];
	confine(&argv, script);
	make_environment(&env, recipe, sources);

	const struct spawn spawn = {
		.argv = strv_array(&argv),
		.env = strv_array(&env),
		.clear_env = true,
		.dir = dir,
		.fds = { SPAWN_NULL, ends[1], ends[1], lock },
		.fd_count = 4,
	};

	pid = spawn_start(&spawn, err);
	close(ends[1]);
	return pid < 0 ? -1 : supervise(pid, output, progress, err);
}
