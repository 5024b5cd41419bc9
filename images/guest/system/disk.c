#include "images/guest/system/disk.h"

#include <endian.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "images/guest/layout.h"
#include "images/guest/system/guest_only.h"

/* Debian 12 has no header for ext4's ioctls, and <linux/fs.h> clashes with its <sys/mount.h>. */
#define IOCTL_EXT4_CHECKPOINT _IOW('f', 43, uint32_t)
#define CHECKPOINT_DISCARD 1
#define IOCTL_EXT4_RESIZE _IOW('f', 16, uint64_t)
#define IOCTL_FREEZE _IOWR('X', 119, int)
#define IOCTL_THAW _IOWR('X', 120, int)
#define IOCTL_TRIM _IOWR('X', 121, struct trim_range)

struct trim_range {
	uint64_t start;
	uint64_t len;
	uint64_t min_len;
};

/* Where an ext4 disk holds the two halves of its block count. */
#define BLOCK_COUNT_LOW_AT (1024 + 0x4)
#define BLOCK_COUNT_HIGH_AT (1024 + 0x150)

/* Returns the root folder, locked: the kernel refuses to resize or remount during a resize. */
static int lock_root(struct err *err)
{
	AUTO_FD int root = -1;

	if (guest_only_check(err) < 0)
		return -1;
	root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root < 0 || flock(root, LOCK_EX) < 0)
		return err_sys(err, "cannot lock the root folder");
	return take_fd(&root);
}

/* statfs() will not do for the file system's size, as it leaves the metadata out. */
static int measure(uint64_t *disk_bytes, uint64_t *fs_blocks, struct err *err)
{
	AUTO_FD int disk = open(ROOT_DEVICE, O_RDONLY | O_CLOEXEC);
	uint32_t low, high;

	if (disk < 0 || ioctl(disk, BLKGETSIZE64, disk_bytes) < 0 ||
	    pread(disk, &low, sizeof(low), BLOCK_COUNT_LOW_AT) != sizeof(low) ||
	    pread(disk, &high, sizeof(high), BLOCK_COUNT_HIGH_AT) != sizeof(high))
		return err_sys(err, "cannot measure " ROOT_DEVICE);
	*fs_blocks = (uint64_t)le32toh(high) << 32 | le32toh(low);
	return 0;
}

int disk_grow(struct err *err)
{
	AUTO_FD int root = lock_root(err);
	uint64_t disk_bytes, blocks, wanted;
	struct statfs fs;

	if (root < 0 || measure(&disk_bytes, &blocks, err) < 0)
		return -1;
	if (fstatfs(root, &fs) < 0)
		return err_sys(err, "cannot measure the root file system");
	wanted = disk_bytes / fs.f_bsize;
	/* Asking needlessly would fail on a file system that has recorded an error. */
	if (wanted > blocks && ioctl(root, IOCTL_EXT4_RESIZE, &wanted) < 0)
		return err_sys(err, "cannot grow the root file system");
	return 0;
}

void disk_flush(void)
{
	AUTO_FD int root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Not sync(), which could wait for a share whose server has died. */
	syncfs(root);
}

int disk_trim(struct err *err)
{
	AUTO_FD int root = lock_root(err);
	struct trim_range all = { .len = UINT64_MAX };
	uint32_t flags = CHECKPOINT_DISCARD;

	if (root < 0)
		return -1;
	/* A block is free only once the journal has recorded that. */
	if (syncfs(root) < 0)
		return err_sys(err, "cannot write to the disk");
	/* These only save space, so a failure is ignored. The second frees the journal's blocks. */
	ioctl(root, IOCTL_TRIM, &all);
	ioctl(root, IOCTL_EXT4_CHECKPOINT, &flags);
	return 0;
}

int disk_freeze(struct err *err)
{
	AUTO_FD int root = lock_root(err);

	if (root < 0)
		return -1;
	/* Freezing flushes too, but writers would wait all that while. */
	disk_flush();
	if (ioctl(root, IOCTL_FREEZE, 0) < 0)
		return err_sys(err, "cannot freeze the root file system");
	return take_fd(&root);
}

int disk_thaw(int frozen, struct err *err)
{
	if (ioctl(frozen, IOCTL_THAW, 0) < 0)
		return err_sys(err, "cannot thaw the root file system");
	return 0;
}

int disk_close(struct err *err)
{
	AUTO_FD int root = lock_root(err);

	if (root < 0)
		return -1;
	disk_flush();
	if (mount(NULL, "/", NULL, MS_REMOUNT | MS_RDONLY, NULL) == 0)
		return 0;
	/* A swap file or a loop device keeps it writable. Freezing leaves it just as clean. */
	if (errno != EBUSY || ioctl(root, IOCTL_FREEZE, 0) < 0)
		return err_sys(err, "cannot make the root file system read-only");
	return 0;
}

int disk_mount_crashed(struct err *err)
{
	if (mkdir(CRASHED_ROOT_DIR, 0755) < 0)
		return err_sys(err, "cannot create " CRASHED_ROOT_DIR);
	/* Writable, since the kernel has a journal to replay and we have repositories to repair. */
	if (mount(CRASHED_DEVICE, CRASHED_ROOT_DIR, "ext4",
		  MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME,
		  "noinit_itable,errors=continue") < 0)
		return err_sys(err, "cannot mount the task's disk");
	if (!file_exists(CRASHED_ROOT_DIR GUEST_HOME))
		return err_set(err, "the task's disk has no " GUEST_HOME);
	/* Repositories name one another by these paths. */
	for (const char *const *dir = ARGV(GUEST_HOME, DISK_TEMP_DIRS); *dir; dir++) {
		AUTO_FREE char *source = xasprintf(CRASHED_ROOT_DIR "%s", *dir);
		struct stat st;

		if (lstat(source, &st) < 0 || !S_ISDIR(st.st_mode))
			continue;
		mkdir(*dir, 0755);
		if (mount(source, *dir, NULL, MS_BIND, NULL) < 0)
			return err_sys(err, "cannot mount the task's %s", *dir);
	}
	return 0;
}
