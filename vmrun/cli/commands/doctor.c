/* No check changes anything, except to build the default image. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/sandbox/landlock.h"
#include "common/sandbox/sandbox.h"
#include "common/text/escape.h"
#include "common/text/units.h"
#include "images/build/rootfs.h"
#include "images/store/image.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/checkout/git.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/settings/settings.h"
#include "vmrun/vm/domain/protocol.h"
#include "vmrun/vm/host/kvm.h"
#include "vmrun/vm/host/qemu.h"
#include "vmrun/vm/host/storage.h"

/* Longer than the time-outs of the boot and the command, whose errors say more. */
#define TRIAL_TIMEOUT_MS (5 * 60 * 1000)
#define END_TIMEOUT_MS 10000
#define TRIAL_TASK "doctor"
#define TRIAL_SCRIPT                                                                               \
	"test -d /shares/trial/.git && git commit -q --allow-empty -m Trial && git push -q"
#define PROBE_TIMEOUT_MS 30000
#define FREE_SPACE_MIN GIB
#define GIT_MAJOR 2
#define GIT_MINOR_MIN 32

/* What the checks are given, and what they leave for later checks. */
struct doctor {
	const struct places *places;
	bool may_boot;     /* and may build the image to boot */
	const char *accel; /* from --accel, or else from the settings once they are read */

	struct settings *settings; /* of the user's file */
	bool has_image;
};

enum check_kind {
	CHECK_REQUIRED,
	CHECK_OPTIONAL, /* tasks can run without it */
	CHECK_BOOT,     /* required, but run only if doctor.may_boot */
};

struct check {
	const char *name;
	const char *purpose; /* what holds if it passes */
	enum check_kind kind;

	/* One of the three is set. An error says what is wrong, and then how to mend it. */
	enum protection protection; /* to try out */
	int (*run)(struct err *err);
	int (*run_with)(struct doctor *doctor, struct err *err);

	const char *effect; /* of a failure, to go before its error; optional */
};

static int check_programs(struct err *err)
{
	const char *const *names = ARGV(
		"vmrun-supervisor", "vmrun-domain", "vmrun-qemu", "vmrun-vsock", "vmrun-shares",
		"vmrun-ignores", "vmrun-inbox", "vmrun-git", "vmrun-egress", "vmrun-broker",
		"vmrun-guest", "vmrun-image", "vmrun-disk", "vmrun-import", "vmrun-terminal");

	for (; *names; names++) {
		AUTO_FREE char *path = program_libexec(*names, err);

		if (!path)
			return -1;
	}
	return 0;
}

static int check_git(struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO_FREE char *git = program_find("git", "git", err);
	char *minor;
	long major;

	if (!git || spawn_check(&(struct spawn){ .argv = ARGV(git, "version") }, &io, err) < 0)
		return -1;
	buf_chomp(&io.out);
	major = strtol(str_after(buf_str(&io.out), "git version ") ?: "", &minor, 10);
	if (major > GIT_MAJOR ||
	    (major == GIT_MAJOR && *minor && strtol(minor + 1, NULL, 10) >= GIT_MINOR_MIN))
		return 0;
	err_set(err, "%s is too old", buf_str(&io.out));
	return err_hint(err, "Install git %d.%d or later.", GIT_MAJOR, GIT_MINOR_MIN);
}

/* kind is -machine or -device. */
static int check_qemu_has(const struct installed *qemu, const char *kind, const char *name,
			  struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (installed_ask(qemu, ARGV(kind, "help"), &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		if (strstr(lines.items[i], name))
			return 0;
	err_set(err, "%s has no %s", qemu->argv.items[0], name);
	return err_hint(err, "Put a full build of " QEMU_PROGRAM " first in PATH.");
}

static int check_qemu(struct err *err)
{
	AUTO(installed_free) struct installed qemu = { 0 };

	if (qemu_check(err) < 0 || qemu_examine(&qemu, err) < 0 ||
	    check_qemu_has(&qemu, "-machine", "microvm", err) < 0 ||
	    check_qemu_has(&qemu, "-device", "vhost-user-fs-device", err) < 0)
		return -1;
	return check_qemu_has(&qemu, "-device", "vhost-user-vsock-device", err);
}

static int check_libvirt(struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO_FREE char *domain = program_libexec("vmrun-domain", err);

	if (!domain)
		return -1;
	return spawn_check(&(struct spawn){ .argv = ARGV(domain, DOMAIN_PROBE_OPTION) }, &io, err);
}

/* Runs in a child, which exits as soon as the protection is in place. */
static int apply_protection(void *protection, struct err *err)
{
	if (sandbox_apply(&(struct sandbox){ .role = &role_git }, *(enum protection *)protection,
			  err) < 0)
		return -1;
	_exit(0);
}

static int try_protection(enum protection protection, struct err *err)
{
	const struct spawn spawn = {
		.argv = ARGV("a sandbox"),
		.prepare = apply_protection,
		.context = &protection,
	};

	return spawn_check(&spawn, NULL, err);
}

static int check_landlock_scopes(struct err *err)
{
	int abi = landlock_abi(err);

	if (abi < 0 || abi >= LANDLOCK_ABI_SCOPES)
		return abi < 0 ? -1 : 0;
	err_set(err, "Landlock %d does not cover %s", abi,
		abi < LANDLOCK_ABI_TCP ? "signals or TCP, so the broker can reach any port"
				       : "signals, which seccomp alone holds back");
	return err_hint(err, "Linux 6.12 or later has the rest.");
}

static int check_settings(struct doctor *doctor, struct err *err)
{
	bool kvm;

	if (settings_add_user_file(doctor->settings, doctor->places, err) < 0)
		return -1;
	doctor->accel = doctor->accel ?: settings_text(doctor->settings, SETTING_ACCEL);
	if (kvm_choose(doctor->accel, &kvm, err) < 0)
		return err_wrap(err, "accel is %s", doctor->accel);
	return 0;
}

static int check_guestfs(struct err *err)
{
	static const struct program_need needs[] = {
		{ "supermin", "libguestfs0 supermin" },
		{ "debugfs", "e2fsprogs" },
		{ 0 },
	};

	return program_check_all(needs, err);
}

static int check_image(struct doctor *doctor, struct err *err)
{
	AUTO(image_free) struct image image = { 0 };
	int found = image_find(doctor->places->data, IMAGE_DEFAULT, &image, err);

	if (found == 0 && doctor->may_boot)
		found = image_ensure_default(doctor->places->data, &image, err) < 0 ? -1 : 1;
	doctor->has_image = found > 0;
	if (found != 0)
		return found < 0 ? -1 : 0;
	err_set(err, "the default image is not built yet");
	return err_hint(err, "The first task will build it, or: vmrun image build");
}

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

static int run_trial_in(const char *scratch, const char *accel, struct err *err)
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

/* Runs a real task on the default image, apart from the user's own, and leaves nothing behind. */
static int run_trial(const char *accel, struct err *err)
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
	result = run_trial_in(scratch, accel, err);
	clear_up(scratch);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

static int check_boot(struct doctor *doctor, struct err *err)
{
	if (!doctor->has_image) {
		err_set(err, "there is no image to boot");
		return err_hint(err, "Mend what is noted above.");
	}
	return run_trial(doctor->accel, err);
}

static int check_folder(const char *path, const char *variable, struct err *err)
{
	AUTO_FREE char *dir = storage_nearest(path);
	AUTO_FREE char *inside = xasprintf("%s/.", dir);
	struct statvfs fs;

	if (access(inside, W_OK) < 0 || statvfs(dir, &fs) < 0)
		err_sys(err, "cannot write to %s", dir);
	else if (fs.f_bavail * fs.f_frsize < FREE_SPACE_MIN)
		err_set(err, "%s has only %s free", dir,
			units_size(fs.f_bavail * fs.f_frsize).text);
	else
		return storage_check_local(path, variable, err);
	return err_hint(err, "Mend that, or set %s to another place.", variable);
}

static int check_storage(struct doctor *doctor, struct err *err)
{
	if (check_folder(doctor->places->state, "XDG_STATE_HOME", err) < 0)
		return -1;
	return check_folder(doctor->places->data, "XDG_DATA_HOME", err);
}

/* They run in this order. */
static const struct check checks[] = {
	{ "programs", "vmrun's own programs are in place", CHECK_REQUIRED, .run = check_programs },
	{ "git", "git is new enough", CHECK_REQUIRED, .run = check_git },
	{ "qemu", "QEMU has the vhost-user devices", CHECK_REQUIRED, .run = check_qemu },
	{ "namespaces", "sandboxes can be made without root", CHECK_REQUIRED,
	  .protection = PROTECT_NAMESPACES },
	{ "landlock", "Landlock can confine their files", CHECK_REQUIRED,
	  .protection = PROTECT_LANDLOCK },
	{ "seccomp", "their system calls can be filtered", CHECK_REQUIRED,
	  .protection = PROTECT_SECCOMP },
	{ "scopes", "Landlock confines their TCP and signals too", CHECK_OPTIONAL,
	  .run = check_landlock_scopes },
	{ "libvirt", "libvirt's QEMU driver loads", CHECK_REQUIRED, .run = check_libvirt },
	{ "storage", "there is room for tasks and images", CHECK_REQUIRED,
	  .run_with = check_storage },
	{ "settings", "your settings can be used", CHECK_REQUIRED, .run_with = check_settings },
	{ "kvm", "guests run on KVM", CHECK_OPTIONAL, .run = kvm_check,
	  .effect = "guests can only be emulated" },
	{ "builder", "the default image can be built", CHECK_OPTIONAL, .run = rootfs_check_host,
	  .effect = "no default image can be built" },
	{ "guestfs", "images can be imported, and disks copied from", CHECK_OPTIONAL,
	  .run = check_guestfs, .effect = "'image import' and 'rescue --tar' will not work" },
	{ "image", "the default image is built", CHECK_OPTIONAL, .run_with = check_image },
	{ "boot", "a VM boots, reads a share and pushes", CHECK_BOOT, .run_with = check_boot },
	{ 0 },
};

/* Flushes each row, since the last checks are slow. problem is NULL if the check passed. */
static void print_row(const struct check *check, const char *problem)
{
	const char *verdict = !problem ? "ok" : check->kind == CHECK_OPTIONAL ? "note" : "FAIL";
	const char *text = problem ?: check->purpose;
	AUTO(strv_free) struct strv lines = { 0 };

	strv_split(&lines, text, strlen(text), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		AUTO_FREE char *line = escape_dup(lines.items[i], ESCAPE_LINE);

		printf("%-6s%-12s%s\n", i == 0 ? verdict : "", i == 0 ? check->name : "", line);
	}
	fflush(stdout);
}

static json_t *to_json(const struct check *check, const char *problem)
{
	return json_pack("{ss sb sb so}", "name", check->name, "ok", !problem, "optional",
			 check->kind == CHECK_OPTIONAL, "problem", record_string(problem));
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };
	struct doctor doctor = { .places = &call->places,
				 .settings = &settings,
				 .may_boot = !option_given(call, "no-boot") };
	json_auto_t *array = json_array();
	int status = EXIT_SUCCESS;

	doctor.accel = option_value(call, "accel");
	if (doctor.accel && settings_check_option("accel", doctor.accel, err) < 0)
		return COMMAND_MISUSED;
	for (const struct check *check = checks; check->name; check++) {
		const char *problem;
		int result;

		if (check->kind == CHECK_BOOT && !doctor.may_boot)
			continue;
		result = check->run        ? check->run(err)
			 : check->run_with ? check->run_with(&doctor, err)
					   : try_protection(check->protection, err);
		if (result < 0 && check->effect)
			err_prepend(err, "%s", check->effect);
		problem = result < 0 ? err->text : NULL;
		if (problem && check->kind != CHECK_OPTIONAL) {
			status = EXIT_FAILURE;
			doctor.may_boot = false;
		}
		if (option_given(call, "json"))
			json_array_append_new(array, to_json(check, problem));
		else
			print_row(check, problem);
	}
	if (option_given(call, "json"))
		output_json(take_ptr(&array));
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Check that this machine has what vmrun needs",
	.details =
		"Each problem comes with how to mend it. A note does not stop tasks from running.\n"
		"If nothing fails, it builds the default image if need be, and tries a task.\n",
	.options =
		(const struct option[]){ { "no-boot", NULL, "Build no image, and boot no VM", 0 },
					 OPTION_SETTING("accel"),
					 OPTION_JSON,
					 { 0 } },
	.run = run,
};
