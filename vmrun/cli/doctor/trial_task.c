#include "vmrun/cli/doctor/trial_task.h"

#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "vmrun/state/checkout/git.h"
#include "vmrun/state/store/task.h"

/* Longer than the time-outs of the boot and the command, whose errors say more. */
#define TRIAL_TIMEOUT_MS (5 * 60 * 1000)
#define END_TIMEOUT_MS 10000
#define TRIAL_TASK "doctor"
#define TRIAL_SCRIPT                                                                               \
	"test -d /shares/trial/.git && git commit -q --allow-empty -m Trial && git push -q"

/* Quotes the errors of `vmrun run`, without its "vmrun: " prefix and its warnings. */
static int quote_failure(const struct buf *errors, const char *accel, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	strv_split(&lines, buf_str(errors), errors->len, '\n');
	err_set(err, "a trial task failed");
	for (size_t i = 0; i < lines.len; i++)
		if (!str_after(lines.items[i], "vmrun: warning: "))
			err_add_line(err, "%s",
				     str_after(lines.items[i], "vmrun: ") ?: lines.items[i]);
	if (!str_eq(accel, "tcg"))
		err_add_line(err, "To rule KVM out, try: vmrun doctor --accel tcg");
	return -1;
}

static int run_in(const char *scratch, const char *accel, struct err *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *repo = xasprintf("%s/trial", scratch);
	AUTO_FREE char *state = xasprintf("XDG_STATE_HOME=%s/state", scratch);
	AUTO_FREE char *config = xasprintf("XDG_CONFIG_HOME=%s/config", scratch);
	AUTO(capture_free) struct capture io = { .timeout_ms = TRIAL_TIMEOUT_MS };
	AUTO(git_free) struct git git = { 0 };
	const struct spawn launch = {
		.argv = ARGV(self ?: "vmrun", "run", "--name", TRIAL_TASK, "--rm", "--repo", repo,
			     "--accel", accel, "--memory", "512M", "--timeout", "1m", "--", "sh",
			     "-c", TRIAL_SCRIPT),
		.env = ARGV(state, config),
	};
	int status;

	/* git init looks for this name inside the folder that it makes. */
	git_for_store(".git", &git);
	if (git_run(&git, ARGV("init", "--quiet", "--template=", repo), NULL, err) < 0)
		return -1;
	status = spawn_capture(&launch, &io, err);
	return status > 0 ? quote_failure(&io.errors, accel, err) : status;
}

/*
 * After an interrupted launch the supervisor still writes to the store, so wait for the task's
 * lock.
 */
static void clear_up(const char *scratch)
{
	AUTO_FREE char *store = xasprintf("%s/state/vmrun", scratch);
	AUTO(task_free) struct task task = { 0 };
	struct err ignored;
	int lock = task_own(store, TRIAL_TASK, END_TIMEOUT_MS, &task, &ignored);

	dir_remove(scratch, &ignored);
	close_fd(&lock);
}

int trial_task_run(const char *accel, struct err *err)
{
	const char *tmp = getenv("TMPDIR");
	AUTO_FREE char *scratch =
		xasprintf("%s/vmrun-doctor.XXXXXX", tmp && *tmp == '/' ? tmp : "/tmp");
	sigset_t endings, before;
	int result;

	if (!mkdtemp(scratch)) {
		err_sys(err, "cannot create %s", scratch);
		return err_hint(err, "Set TMPDIR to a folder that you can write.");
	}
	/* Ctrl-C ends the launch at once, but ends this process only after clear_up(). */
	sigemptyset(&endings);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, &before);
	result = run_in(scratch, accel, err);
	clear_up(scratch);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}
