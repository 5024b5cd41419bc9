#include "vmrun/vm/supervisor/isolate.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "bridge/shares/launch.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/sandbox/namespace.h"
#include "common/sandbox/sandbox.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/vm/domain/layout.h"

#define HOST_SHARES_DIR LAYOUT_FS "/" GUEST_FS_SHARES
#define BASE_DIR LAYOUT_FS "/" GUEST_FS_BASE
#define ORIGINS_DIR LAYOUT_FS "/" SHARES_ORIGINS

static int mount_tmpfs(const char *path, struct err *err)
{
	if (dir_make(path, 0700, err) < 0)
		return -1;
	/* QEMU's log is on it, hence the size. */
	if (mount("vmrun", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755,size=64m") < 0)
		return err_sys(err, "cannot mount a tmpfs on %s", path);
	return 0;
}

/* For an emulated VM. Otherwise libvirt probes /dev/kvm, and QEMU's sandbox would need it. */
static int hide_kvm(struct err *err)
{
	if (!file_exists("/dev/kvm"))
		return 0;
	if (file_write(LAYOUT_TOP "/no-kvm", NULL, 0, 0, err) < 0)
		return -1;
	return namespace_bind(LAYOUT_TOP "/no-kvm", "/dev/kvm", false, err);
}

static int lay_out(bool kvm, struct err *err)
{
	if (mount_tmpfs(LAYOUT_TOP, err) < 0 || mount_tmpfs(LAYOUT_FS, err) < 0 ||
	    dir_make(LAYOUT_VM, 0700, err) < 0 || dir_make(HOST_SHARES_DIR, 0755, err) < 0 ||
	    dir_make(BASE_DIR, 0755, err) < 0 || dir_make(ORIGINS_DIR, 0755, err) < 0)
		return -1;
	/* So that shares attached from now on reach the worker's namespace too. */
	if (mount(NULL, LAYOUT_FS, NULL, MS_SHARED, NULL) < 0)
		return err_sys(err, "cannot make %s a shared mount", LAYOUT_FS);
	return kvm ? 0 : hide_kvm(err);
}

int isolate_enter(struct supervisor *sup, struct err *err)
{
	pid_t child;

	sup->host_proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (sup->host_proc < 0)
		return err_sys(err, "cannot open /proc");
	/* Check now: a worker that starts later could report a missing feature only to the log. */
	if (sandbox_check_kernel(err) < 0 || namespace_enter(CLONE_NEWNS | CLONE_NEWPID, err) < 0)
		return -1;
	/* Out of the terminal's session, so that neither Ctrl-C nor a closed window reaches us. */
	setsid();
	child = fork();
	if (child < 0)
		return err_sys(err, "cannot start the VM's first process");
	if (child > 0)
		_exit(0);
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0) {
		err_sys(err, "cannot mount /proc for the VM's processes");
		return err_hint(err, "Inside a container, let it see all of /proc unmasked.");
	}
	return lay_out(sup->vm.spec.kvm, err);
}

uint64_t isolate_host_pid(const struct supervisor *sup, pid_t pid)
{
	AUTO_FD int process = pidfd_of(pid);
	AUTO_FREE char *path = xasprintf("self/fdinfo/%d", process);
	AUTO_FD int info = openat(sup->host_proc, path, O_RDONLY | O_CLOEXEC);
	AUTO(buf_free) struct buf text = { 0 };
	const char *line;

	if (info < 0 || fd_read_some(info, &text, KIB) < 0)
		return 0;
	line = strstr(text.data, "\nPid:");
	return line ? MAX(strtol(line + strlen("\nPid:"), NULL, 10), 0) : 0;
}

/* A share of / would include the VM's own mounts, and so keep removed shares alive. */
static int detach_own_files(const char *target, struct err *err)
{
	AUTO_FREE char *own = xasprintf("%s" LAYOUT_TOP, target);

	if (umount2(own, MNT_DETACH | UMOUNT_NOFOLLOW) < 0)
		return err_sys(err, "cannot keep the VM's own files out of the share");
	return 0;
}

int isolate_share(const char *name, const char *dir, struct err *err)
{
	AUTO_FREE char *target = xasprintf(HOST_SHARES_DIR "/%s", name);
	AUTO_FREE char *origin = xasprintf(ORIGINS_DIR "/%s", name);

	/* Root's power over other users' files does not reach into our namespace. */
	if (access(dir, R_OK | X_OK) < 0) {
		err_sys(err, "cannot share %s", dir);
		return err->code == EACCES ? err_hint(err, "Run vmrun as that folder's owner.")
					   : -1;
	}
	/* The link comes first: through it the worker finds the ignore rules above the share. */
	unlink(origin);
	if (symlink(dir, origin) < 0)
		return err_sys(err, "cannot create %s", origin);
	if (namespace_bind(dir, target, false, err) < 0)
		return err_wrap(err, "cannot share %s", dir);
	return str_eq(dir, "/") ? detach_own_files(target, err) : 0;
}

int isolate_unshare(const char *name, struct err *err)
{
	AUTO_FREE char *target = xasprintf(HOST_SHARES_DIR "/%s", name);
	AUTO_FREE char *origin = xasprintf(ORIGINS_DIR "/%s", name);

	/*
	 * rmdir() fails if the unmount did, and also removes the mount from the worker's namespace.
	 */
	umount2(target, MNT_DETACH | UMOUNT_NOFOLLOW);
	if (rmdir(target) < 0 && errno != ENOENT)
		return err_sys(err, "cannot detach the share %s", name);
	unlink(origin);
	return 0;
}

int isolate_share_base(const char *base, struct err *err)
{
	AUTO_FREE char *objects = xasprintf("%s/objects", base);

	return namespace_bind(objects, BASE_DIR "/objects", false, err);
}

int isolate_share_nix(const char *closure, struct err *err)
{
	/* A task's work must stay within reach after Nix has been removed. */
	if (!file_exists(NIX_STORE_DIR))
		return 0;
	if (dir_make(LAYOUT_FS "/" GUEST_FS_NIX, 0755, err) < 0 ||
	    namespace_bind(closure, LAYOUT_FS "/" GUEST_FS_NIX_CLOSURE, false, err) < 0)
		return -1;
	return namespace_bind(NIX_STORE_DIR, LAYOUT_FS "/" GUEST_FS_NIX_STORE, false, err);
}
