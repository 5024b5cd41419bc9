#include "images/guest/system/boot.h"

#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "images/guest/layout.h"
#include "images/guest/system/devices.h"
#include "images/guest/system/guest_only.h"
#include "images/guest/system/modprobe.h"
#include "images/guest/system/oom.h"

#define NEW_ROOT "/disk"
#define SHARE_READ_AHEAD_KB "4096"

/* As under systemd: select() keeps working, and a program that needs more can ask. */
#define OPEN_FILES_SOFT 1024
#define OPEN_FILES_HARD 524288

#define PLAIN_FILES (MS_NOSUID | MS_NODEV)
#define PLAIN_DATA (PLAIN_FILES | MS_NOEXEC)

/*
 * discard shrinks the host's overlay. Zeroing inode tables would only bloat it, so that is slowed
 * to a crawl; with noinit_itable, growing would zero the new ones at once. Reading every bitmap
 * ahead is as needless. dioread_lock takes a third off the time that small files need to reach the
 * disk.
 */
#define ROOT_OPTIONS "discard,init_itable=1000000,no_prefetch_block_bitmaps,dioread_lock"

struct mount_spec {
	const char *source;
	const char *target;
	const char *type;
	unsigned long flags;
	const char *options;
};

static const struct mount_spec early_mounts[] = {
	{ "devtmpfs", "/dev", "devtmpfs", MS_NOSUID, "mode=755" },
	{ ROOT_DEVICE, NEW_ROOT, "ext4", MS_NOATIME, ROOT_OPTIONS },
	{ "/dev", NEW_ROOT "/dev", NULL, MS_MOVE, NULL },
};

static const struct mount_spec system_mounts[] = {
	{ "proc", "/proc", "proc", PLAIN_DATA, NULL },
	{ "sysfs", "/sys", "sysfs", PLAIN_DATA, NULL },
	{ "cgroup2", "/sys/fs/cgroup", "cgroup2", PLAIN_DATA, "nsdelegate,memory_recursiveprot" },
	{ "devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666" },
	{ "tmpfs", "/dev/shm", "tmpfs", PLAIN_FILES, "mode=1777" },
	{ "mqueue", "/dev/mqueue", "mqueue", PLAIN_DATA, NULL },
	{ "tmpfs", "/run", "tmpfs", PLAIN_FILES, "mode=755" },
};

static const struct mount_spec share_mounts[] = {
	{ GUEST_FS_TAG, HOST_DIR, "virtiofs", MS_RDONLY | PLAIN_FILES, NULL },
	{ HOST_DIR "/" GUEST_FS_SHARES, SHARES_DIR, NULL, MS_BIND, NULL },
};

/* Without the modules in the initramfs there is no disk, share or vsock. */
static int load_early_modules(struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(GUEST_MODULES_DIR, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf(GUEST_MODULES_DIR "/%s", names.items[i]);

		if (modprobe_load_file(path, err) < 0)
			return -1;
		/* The initramfs stays in memory for good. */
		unlink(path);
	}
	return 0;
}

int boot_load_module(const char *name, struct err *err)
{
	AUTO_FREE char *file = xasprintf("kernel/%s.ko", name);
	AUTO_FREE char *path = modprobe_path(file);

	return modprobe_load_file(path, err);
}

int boot_load_balloon(struct err *err)
{
	return boot_load_module("drivers/virtio/virtio_balloon", err);
}

static int mount_all(const struct mount_spec *specs, size_t count, struct err *err)
{
	for (const struct mount_spec *spec = specs; spec < specs + count; spec++) {
		/* Not dir_make(), whose sync would cost a journal commit. */
		if (mkdir(spec->target, 0755) < 0 && errno != EEXIST)
			return err_sys(err, "cannot create %s", spec->target);
		if (mount(spec->source, spec->target, spec->type, spec->flags, spec->options) < 0)
			return err_sys(err, "cannot mount %s on %s", spec->source, spec->target);
	}
	return 0;
}

static int enter_root(struct err *err)
{
	if (mount_all(early_mounts, ARRAY_LEN(early_mounts), err) < 0)
		return -1;
	/* pivot_root() cannot leave an initramfs. */
	if (chdir(NEW_ROOT) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
		return err_sys(err, "cannot move into the root disk");
	return 0;
}

static int mount_system(struct err *err)
{
	if (mount_all(system_mounts, ARRAY_LEN(system_mounts), err) < 0)
		return -1;
	/* As under systemd. Container engines need it to pass later mounts on to a container. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) < 0)
		return err_sys(err, "cannot make the mounts shared");
	return 0;
}

/* Makes this program git's remote helper, its LFS filter and vmrun-report. The disk gets only
 * symlinks. */
static int install_remote_helper(struct err *err)
{
	if (mkdir(RUN_DIR, 0755) < 0)
		return err_sys(err, "cannot create " RUN_DIR);
	/* A mount, not a copy: the pages are in memory already, and translated if emulated. */
	if (mknod(REMOTE_HELPER_PATH, S_IFREG | 0755, 0) < 0 ||
	    mount("/proc/self/exe", REMOTE_HELPER_PATH, NULL, MS_BIND, NULL) < 0)
		return err_sys(err, "cannot create " REMOTE_HELPER_PATH);
	if (symlink(REMOTE_HELPER_PATH, LFS_FILTER_PATH) < 0)
		return err_sys(err, "cannot create " LFS_FILTER_PATH);
	/* A damaged disk should still boot, so that work can be copied off it. */
	for (const char *const *link = ARGV(REMOTE_HELPER_LINK, REPORT_LINK); *link; link++)
		if (symlink(REMOTE_HELPER_PATH, *link) < 0 && errno != EEXIST)
			say("warning: cannot create %s: %m", *link);
	return 0;
}

static int raise_loopback(struct err *err)
{
	AUTO_FD int sock = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	if (sock < 0 || ioctl(sock, SIOCSIFFLAGS, &request) < 0)
		return err_sys(err, "cannot bring up the loopback interface");
	return 0;
}

static int set_limits(struct err *err)
{
	const struct rlimit files = { OPEN_FILES_SOFT, OPEN_FILES_HARD };

	if (setrlimit(RLIMIT_NOFILE, &files) < 0)
		return err_sys(err, "cannot raise the limit on open files");
	return oom_protect(err);
}

int boot_system(struct err *err)
{
	if (guest_only_check(err) < 0)
		return -1;
	umask(022);
	if (load_early_modules(err) < 0 || enter_root(err) < 0 || mount_system(err) < 0 ||
	    devices_create(err) < 0 || install_remote_helper(err) < 0 || raise_loopback(err) < 0)
		return -1;
	return set_limits(err);
}

/* Fewer, larger requests read a share twice as fast. Shares work without. */
static void raise_read_ahead(void)
{
	AUTO_FREE char *path = NULL;
	struct err ignored;
	struct statx st;

	/* The device's number is known without asking the host. */
	if (statx(AT_FDCWD, HOST_DIR, AT_STATX_DONT_SYNC, 0, &st) < 0)
		return;
	path = xasprintf("/sys/class/bdi/%u:%u/read_ahead_kb", st.stx_dev_major, st.stx_dev_minor);
	file_write(path, SHARE_READ_AHEAD_KB, strlen(SHARE_READ_AHEAD_KB), 0, &ignored);
}

int boot_mount_shares(struct err *err)
{
	if (guest_only_check(err) < 0 || mount_all(share_mounts, ARRAY_LEN(share_mounts), err) < 0)
		return -1;
	raise_read_ahead();
	return 0;
}
