/* No check changes anything, except to build the default image. */
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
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
#include "vmrun/cli/doctor/trial_task.h"
#include "vmrun/task/settings/settings.h"
#include "vmrun/vm/domain/link.h"
#include "vmrun/vm/host/kvm.h"
#include "vmrun/vm/host/qemu.h"
#include "vmrun/vm/host/storage.h"

#define PROBE_TIMEOUT_MS 30000
#define FREE_SPACE_MIN GIB
#define GIT_MAJOR 2
#define GIT_MINOR_MIN 32

/* What the checks are given, and what they leave for later checks. */
struct doctor {
	const struct places *places;
	bool may_boot;     /* and may build the image to boot */
	const char *accel; /* from --accel, or NULL */

	struct settings settings; /* of the user's file */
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

	/* Exactly one is set. On failure, the error says what is wrong, and then how to mend it. */
	int (*run)(struct err *err);
	int (*run_with)(struct doctor *doctor, struct err *err);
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

static int check_namespaces(struct err *err)
{
	return try_protection(PROTECT_NAMESPACES, err);
}

static int check_landlock(struct err *err)
{
	return try_protection(PROTECT_LANDLOCK, err);
}

static int check_seccomp(struct err *err)
{
	return try_protection(PROTECT_SECCOMP, err);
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

static int check_kvm(struct err *err)
{
	return kvm_check(err) < 0 ? err_wrap(err, "guests can only be emulated") : 0;
}

static const char *chosen_accel(const struct doctor *doctor)
{
	return doctor->accel ?: settings_text(&doctor->settings, SETTING_ACCEL);
}

static int check_settings(struct doctor *doctor, struct err *err)
{
	bool kvm;

	if (settings_add_user_file(&doctor->settings, doctor->places, err) < 0)
		return -1;
	if (kvm_choose(chosen_accel(doctor), &kvm, err) < 0)
		return err_wrap(err, "accel is %s", chosen_accel(doctor));
	return 0;
}

static int check_builder(struct err *err)
{
	return rootfs_check_host(err) < 0 ? err_wrap(err, "no default image can be built") : 0;
}

static int check_guestfs(struct err *err)
{
	static const struct program_need needs[] = {
		{ "supermin", "libguestfs0 supermin" },
		{ "debugfs", "e2fsprogs" },
		{ 0 },
	};

	if (program_check_all(needs, err) < 0)
		return err_wrap(err, "'image import' and 'rescue --tar' will not work");
	return 0;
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

static int check_boot(struct doctor *doctor, struct err *err)
{
	if (!doctor->has_image) {
		err_set(err, "there is no image to boot");
		return err_hint(err, "Mend what is noted above.");
	}
	return trial_task_run(chosen_accel(doctor), err);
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
	  .run = check_namespaces },
	{ "landlock", "Landlock can confine their files", CHECK_REQUIRED, .run = check_landlock },
	{ "seccomp", "their system calls can be filtered", CHECK_REQUIRED, .run = check_seccomp },
	{ "scopes", "Landlock confines their TCP and signals too", CHECK_OPTIONAL,
	  .run = check_landlock_scopes },
	{ "libvirt", "libvirt's QEMU driver loads", CHECK_REQUIRED, .run = check_libvirt },
	{ "storage", "there is room for tasks and images", CHECK_REQUIRED,
	  .run_with = check_storage },
	{ "settings", "your settings can be used", CHECK_REQUIRED, .run_with = check_settings },
	{ "kvm", "guests run on KVM", CHECK_OPTIONAL, .run = check_kvm },
	{ "builder", "the default image can be built", CHECK_OPTIONAL, .run = check_builder },
	{ "guestfs", "images can be imported, and disks copied from", CHECK_OPTIONAL,
	  .run = check_guestfs },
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

static void doctor_free(struct doctor *doctor)
{
	settings_free(&doctor->settings);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(doctor_free)
	struct doctor doctor = { .places = &call->places,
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
		result = check->run ? check->run(err) : check->run_with(&doctor, err);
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
