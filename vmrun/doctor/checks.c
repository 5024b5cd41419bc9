#include "vmrun/doctor/checks.h"

#include <libgen.h>
#include <sys/statvfs.h>

#include "bridge/sandbox/landlock.h"
#include "bridge/sandbox/sandbox.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "images/store/image.h"
#include "vmrun/domain/link.h"
#include "vmrun/host/kvm.h"
#include "vmrun/host/qemu.h"

#define PROBE_TIMEOUT_MS 30000
#define FREE_SPACE_MIN GIB
#define GIT_MAJOR 2
#define GIT_MINOR_MIN 32

static int check_programs(const struct places *places, struct err *err)
{
	const char *const *names =
		ARGV("vmrun-supervisor", "vmrun-domain", "vmrun-qemu", "vmrun-vsock",
		     "vmrun-shares", "vmrun-ignores", "vmrun-inbox", "vmrun-git", "vmrun-egress",
		     "vmrun-broker", "vmrun-guest", "vmrun-image", "vmrun-disk", "vmrun-import");

	(void)places;
	for (; *names; names++) {
		AUTO_FREE char *path = program_libexec(*names, err);

		if (!path)
			return -1;
	}
	return 0;
}

static int check_git(const struct places *places, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO_FREE char *git = program_find("git", "git", err);
	char *minor;
	long major;

	(void)places;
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

static int check_qemu(const struct places *places, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO_FREE char *qemu =
		qemu_check(err) < 0 ? NULL : program_find(QEMU_PROGRAM, QEMU_PACKAGE, err);

	(void)places;
	if (!qemu ||
	    spawn_check(&(struct spawn){ .argv = ARGV(qemu, "-device", "help") }, &io, err) < 0)
		return -1;
	for (const char *const *device = ARGV("vhost-user-fs-device", "vhost-user-vsock-device");
	     *device; device++) {
		if (!strstr(buf_str(&io.out), *device)) {
			err_set(err, "%s has no %s", qemu, *device);
			return err_hint(err,
					"Install a full build: sudo apt-get install " QEMU_PACKAGE);
		}
	}
	return 0;
}

static int check_libvirt(const struct places *places, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO_FREE char *domain = program_libexec("vmrun-domain", err);

	(void)places;
	if (!domain)
		return -1;
	return spawn_check(&(struct spawn){ .argv = ARGV(domain, DOMAIN_PROBE_OPTION) }, &io, err);
}

static int raise_wall(void *wall, struct err *err)
{
	return sandbox_raise(&(struct sandbox){ .role = &role_git }, *(enum wall *)wall, err);
}

/* Runs a program behind this wall alone. */
static int try_wall(enum wall wall, struct err *err)
{
	const struct spawn spawn = {
		.argv = ARGV("/bin/true"),
		.prepare = raise_wall,
		.context = &wall,
	};

	return spawn_check(&spawn, NULL, err);
}

static int check_namespaces(const struct places *places, struct err *err)
{
	(void)places;
	return try_wall(WALL_NAMESPACES, err);
}

static int check_landlock(const struct places *places, struct err *err)
{
	(void)places;
	return try_wall(WALL_LANDLOCK, err);
}

static int check_seccomp(const struct places *places, struct err *err)
{
	(void)places;
	return try_wall(WALL_SECCOMP, err);
}

static int check_landlock_scopes(const struct places *places, struct err *err)
{
	int abi = landlock_abi(err);

	(void)places;
	if (abi < 0 || abi >= LANDLOCK_ABI_SCOPES)
		return abi < 0 ? -1 : 0;
	err_set(err, "Landlock %d does not cover %s", abi,
		abi < LANDLOCK_ABI_TCP ? "signals or TCP, so the broker can reach any port"
				       : "signals, which seccomp alone holds back");
	return err_hint(err, "Linux 6.12 or later has the rest.");
}

static int check_kvm(const struct places *places, struct err *err)
{
	(void)places;
	return kvm_check(err) < 0 ? err_wrap(err, "guests will be emulated") : 0;
}

static int check_image(const struct places *places, struct err *err)
{
	AUTO(image_free) struct image image = { 0 };
	int found = image_find(places->data, IMAGE_DEFAULT, &image, err);
	AUTO_FREE char *builder = NULL;

	if (found != 0)
		return found < 0 ? -1 : 0;
	builder = program_find("mmdebstrap", "mmdebstrap uidmap e2fsprogs", err);
	if (!builder)
		return err_wrap(err, "the default image cannot be built");
	err_set(err, "the default image is not built yet");
	return err_hint(err, "The first task will build it, or: vmrun image build");
}

static int check_storage(const struct places *places, struct err *err)
{
	AUTO_FREE char *copy = xstrdup(places->state);
	char *dir = copy;
	struct statvfs fs;

	while (!file_exists(dir))
		dir = dirname(dir);
	if (access(dir, W_OK) < 0 || statvfs(dir, &fs) < 0)
		err_sys(err, "cannot write to %s", dir);
	else if (fs.f_bavail * fs.f_frsize < FREE_SPACE_MIN)
		err_set(err, "%s has only %s free", dir,
			units_size(fs.f_bavail * fs.f_frsize).text);
	else
		return 0;
	return err_hint(err, "Mend that, or set XDG_STATE_HOME to another place.");
}

const struct check checks[] = {
	{ "programs", "vmrun's own programs are in place", false, check_programs },
	{ "git", "git is new enough", false, check_git },
	{ "qemu", "QEMU has the vhost-user devices", false, check_qemu },
	{ "namespaces", "sandboxes can be made without root", false, check_namespaces },
	{ "landlock", "Landlock can confine their files", false, check_landlock },
	{ "seccomp", "their system calls can be filtered", false, check_seccomp },
	{ "scopes", "Landlock confines their TCP and signals too", true, check_landlock_scopes },
	{ "libvirt", "libvirt's QEMU driver loads", false, check_libvirt },
	{ "storage", "there is room for tasks", false, check_storage },
	{ "kvm", "guests run on KVM", true, check_kvm },
	{ "image", "the default image is built", true, check_image },
	{ 0 },
};
