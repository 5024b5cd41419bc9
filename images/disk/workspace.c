#include "images/disk/workspace.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"

/* For the appliance, a copy of the modules, and what replaying a journal writes. */
#define SCRATCH_MIN_MB 768
/* Any but 0: as root, the tools would try to give files to owners that do not exist here. */
#define INNER_ID 1000
#define LIB_LAYER WORKSPACE "/lib"

static int check_room(const char *dir, struct err *err)
{
	struct statvfs fs;
	unsigned long free_mb;

	if (statvfs(dir, &fs) < 0)
		return err_sys(err, "cannot use %s", dir);
	free_mb = (fs.f_bavail * fs.f_frsize) >> 20;
	if (free_mb >= SCRATCH_MIN_MB)
		return 0;
	err_set(err,
		"the host's disk is too full: libguestfs needs %d MB in %s, and %lu MB are free",
		SCRATCH_MIN_MB, dir, free_mb);
	return err_hint(err, "Free some space there and try again.");
}

static int write_text(const char *path, const char *text, struct err *err)
{
	return file_write(path, text, strlen(text), 0600, err);
}

static int enter_namespaces(struct err *err)
{
	AUTO_FREE char *uid_map = xasprintf("%d %u 1", INNER_ID, geteuid());
	AUTO_FREE char *gid_map = xasprintf("%d %u 1", INNER_ID, getegid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET) < 0) {
		err_sys(err, "cannot create namespaces");
		return err_hint(err, "Run 'vmrun doctor' to see what this machine forbids.");
	}
	if (write_text("/proc/self/setgroups", "deny", err) < 0 ||
	    write_text("/proc/self/uid_map", uid_map, err) < 0)
		return -1;
	return write_text("/proc/self/gid_map", gid_map, err);
}

/* Binds source read-only in scratch_dir, so that it is at view once scratch_dir is WORKSPACE. */
static int bind_file(const char *source, const char *scratch_dir, const char *view, struct err *err)
{
	AUTO_FREE char *target = xasprintf("%s%s", scratch_dir, view + strlen(WORKSPACE));
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_RDONLY };

	if (write_text(target, "", err) < 0)
		return -1;
	if (mount(source, target, NULL, MS_BIND, NULL) < 0 ||
	    mount_setattr(AT_FDCWD, target, 0, &attr, sizeof(attr)) < 0)
		return err_sys(err, "cannot open %s", source);
	return 0;
}

/* Many variables steer libguestfs and supermin, or name other folders to write in. */
static void reset_environment(void)
{
	AUTO(strv_free) struct strv kept = { 0 };

	for (const char *const *name = ARGV("PATH", "HOME", "LD_LIBRARY_PATH"); *name; name++)
		if (getenv(*name))
			strv_extend(&kept, ARGV(*name, getenv(*name)));
	clearenv();
	setenv("PATH", "/usr/bin:/bin", 1);
	for (size_t i = 0; i < kept.len; i += 2)
		setenv(kept.items[i], kept.items[i + 1], 1);
	setenv("TMPDIR", WORKSPACE, 1);
}

int workspace_enter(const struct workspace *workspace, struct err *err)
{
	AUTO_FREE char *qemu = program_libexec("vmrun-qemu", err);
	const char *dir = workspace->scratch_dir;

	if (!qemu || check_room(dir, err) < 0 || enter_namespaces(err) < 0 ||
	    bind_file(qemu, dir, WORKSPACE_QEMU, err) < 0 ||
	    bind_file(workspace->kernel, dir, WORKSPACE_KERNEL, err) < 0 ||
	    bind_file(workspace->root, dir, WORKSPACE_ROOT, err) < 0 ||
	    bind_file(workspace->overlay, dir, WORKSPACE_OVERLAY, err) < 0)
		return -1;
	for (size_t i = 0; i < workspace->chain_len; i++) {
		AUTO_FREE char *view = xasprintf(WORKSPACE_CHAIN, i);

		if (bind_file(workspace->chain[i], dir, view, err) < 0)
			return -1;
	}
	if (mount(dir, WORKSPACE, NULL, MS_BIND | MS_REC, NULL) < 0 || chdir(WORKSPACE) < 0)
		return err_sys(err, "cannot use %s as " WORKSPACE, dir);
	reset_environment();
	return 0;
}

int workspace_ensure_lib_modules(struct err *err)
{
	if (file_exists("/lib/modules"))
		return 0;
	if (dir_make(LIB_LAYER "/modules", 0755, err) < 0)
		return -1;
	if (mount("overlay", "/lib", "overlay", MS_RDONLY, "lowerdir=" LIB_LAYER ":/lib") < 0) {
		err_sys(err, "libguestfs needs /lib/modules, and no stand-in can be mounted");
		return err_hint(err, "Create it, empty: sudo mkdir /lib/modules");
	}
	return 0;
}
