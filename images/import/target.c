#include "images/import/target.h"

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "images/import/limits.h"

/* As debian-root.sh makes the default image's, and for the same reasons. */
#define FEATURES                                                                                   \
	"none,has_journal,extent,huge_file,large_file,64bit,dir_index,dir_nlink,filetype,"         \
	"ext_attr,extra_isize,sparse_super,flex_bg,meta_bg,metadata_csum"
#define BYTES_PER_INODE 16384
#define GROUP_BYTES (128 * MIB)

/* For the journal, the kernel's modules, and a task's first steps before its disk has grown. */
#define SPARE_BYTES (384 * MIB)
/* The disk is sparse, and of the largest size, since the need is known only after the launch. */
#define DISK_BYTES (2 * IMPORT_BYTES_MAX)

int target_create(struct err *err)
{
	AUTO_FREE char *program = program_find("mke2fs", "e2fsprogs", err);
	AUTO_FREE char *inode_ratio = xasprintf("%d", BYTES_PER_INODE);
	const char *features = FEATURES;
	const char *path = TARGET_PATH;
	const struct spawn spawn = {
		.argv = ARGV(program, "-q", "-t", "ext4", "-T", "default", "-O", features, "-b",
			     "4096", "-I", "256", "-i", inode_ratio, "-G", "64", "-m", "1", "-J",
			     "size=64", "-E",
			     "lazy_itable_init=1,lazy_journal_init=1,root_owner=0:0", "-L", "vmrun",
			     path, "256M"),
	};

	if (!program || file_write(path, "", 0, 0600, err) < 0 ||
	    spawn_check(&spawn, NULL, err) < 0)
		return -1;
	return truncate(path, DISK_BYTES) < 0 ? err_sys(err, "cannot make the new disk") : 0;
}

uint64_t target_size(uint64_t bytes, uint64_t files)
{
	uint64_t needed = MAX(bytes, files * BYTES_PER_INODE);

	return roundup(needed + needed / 16 + SPARE_BYTES, GROUP_BYTES);
}

int target_mount(guestfs_h *guestfs, const char *device, uint64_t size, struct err *err)
{
	if (guestfs_mount_vfs(guestfs, "noatime,noinit_itable", "ext4", device, "/") < 0 ||
	    guestfs_resize2fs_size(guestfs, device, (int64_t)size) < 0)
		return session_fail(guestfs, "cannot prepare the new file system", err);
	return 0;
}

int target_finish(guestfs_h *guestfs, uint64_t size, struct err *err)
{
	if (guestfs_umount_all(guestfs) < 0 || guestfs_shutdown(guestfs) < 0)
		return session_fail(guestfs, "cannot finish the new file system", err);
	return truncate(TARGET_PATH, (off_t)size) < 0 ? err_sys(err, "cannot trim the new disk")
						      : 0;
}
