#include "images/import/worker.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/spawn.h"
#include "images/build/progress.h"
#include "images/import/limits.h"
#include "images/import/target.h"

#define POLL_MS 200
#define LINE_MAX_LEN 80

/* In memory that the processes share. */
struct report {
	const char *volatile step;
	bool failed;
	struct err err;
	size_t env_len;
	char env[2 * IMPORT_ENV_MAX]; /* with a NUL after each */
};

static int convert_and_report(const struct conversion *job, struct report *report)
{
	AUTO(strv_free) struct strv env = { 0 };

	if (convert(job, &env, &report->err) < 0)
		return -1;
	for (size_t i = 0; i < env.len; i++) {
		size_t len = strlen(env.items[i]) + 1;

		if (len > sizeof(report->env) - report->env_len)
			return err_set(&report->err, "the image's ENV is too large");
		memcpy(report->env + report->env_len, env.items[i], len);
		report->env_len += len;
	}
	return 0;
}

/* Forks again, since only a child can be the first of the workspace's PID namespace. */
static int work(const struct workspace *workspace, const struct conversion *job,
		struct report *report)
{
	struct err *err = &report->err;
	sigset_t none;
	pid_t first;
	int status;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpgid(0, 0);
	if (workspace_enter(workspace, err) < 0)
		return -1;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	first = fork();
	if (first < 0)
		return err_sys(err, "cannot start libguestfs");
	if (first == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(STDERR_FILENO, STDOUT_FILENO);
		report->failed = convert_and_report(job, report) < 0;
		_exit(0);
	}
	status = spawn_wait(first, err);
	return status > 0 ? err_set(err, "libguestfs ended with status %d", status) : status;
}

/* On a terminal, the line also tells how much of the new disk is written. */
struct display {
	struct progress progress;
	const char *step;
	char line[LINE_MAX_LEN];
};

static void display_update(struct display *display, const char *step, const char *target)
{
	uint64_t written = dir_usage(target);

	if (step != display->step)
		progress_step(&display->progress, step);
	display->step = step;
	if (step && written >= 2 * MIB) {
		snprintf(display->line, sizeof(display->line), "%s (%s)", step,
			 units_size(written).text);
		display->progress.step = display->line;
	}
	progress_tick(&display->progress);
}

static void display_end(struct display *display)
{
	progress_end(&display->progress);
}

/* Shows progress until the worker ends. A stop signal is left pending, to end us later. */
static int watch(pid_t worker, const struct report *report, const char *scratch_dir,
		 const sigset_t *stop_signals, struct err *err)
{
	AUTO_FREE char *target = xasprintf("%s/" TARGET_NAME, scratch_dir);
	AUTO_FD int signals = signalfd(-1, stop_signals, SFD_CLOEXEC);
	int64_t deadline = clock_deadline(IMPORT_TIMEOUT_MS);
	AUTO(display_end) struct display display = { 0 };
	int event = -1;

	while (signals >= 0 &&
	       (event = spawn_poll(worker, signals, clock_deadline(POLL_MS))) == 0) {
		if (clock_left_ms(deadline) == 0)
			return err_set(err, "it took more than %s",
				       units_duration(IMPORT_TIMEOUT_MS).text);
		display_update(&display, report->step, target);
	}
	if (event < 0)
		return err_sys(err, "cannot wait for libguestfs");
	if (event & SPAWN_READABLE)
		return err_set(err, "interrupted");
	if (report->failed)
		*err = report->err;
	return report->failed ? -1 : 0;
}

int worker_run(const struct workspace *workspace, struct conversion job,
	       const sigset_t *stop_signals, struct strv *env, struct err *err)
{
	struct report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t worker;
	int result;

	if (report == MAP_FAILED || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || (worker = fork()) < 0)
		return err_sys(err, "cannot start libguestfs");
	if (worker == 0) {
		job.step = &report->step;
		if (work(workspace, &job, report) < 0)
			report->failed = true;
		_exit(0);
	}
	setpgid(worker, worker);
	result = watch(worker, report, workspace->scratch_dir, stop_signals, err);
	/* Before the worker is reaped, while its id is still that of its group. */
	kill(-worker, SIGKILL);
	if (result == 0 && spawn_wait(worker, err) != 0)
		result = err_set(err, "its worker was killed");
	while (waitpid(-worker, NULL, 0) > 0)
		continue;
	strv_split(env, report->env, report->env_len, '\0');
	munmap(report, sizeof(*report));
	return result;
}
