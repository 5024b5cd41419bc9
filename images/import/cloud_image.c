#include "images/import/cloud_image.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "images/import/adapt.h"
#include "images/import/limits.h"

#define SOURCE_DIR "/.vmrun-source"

DEFINE_AUTO(struct guestfs_statvfs, guestfs_free_statvfs)

static char *find_root(guestfs_h *guestfs, const char *own_device, struct err *err)
{
	AUTO(session_free_list) char **roots = guestfs_inspect_os(guestfs);
	const char *found = NULL;

	if (!roots) {
		session_fail(guestfs, "cannot look through the disk", err);
		return NULL;
	}
	for (char **root = roots; *root; root++) {
		AUTO_FREE char *type = guestfs_inspect_get_type(guestfs, *root);

		if (str_eq(*root, own_device) || !type || !str_eq(type, "linux"))
			continue;
		if (found) {
			err_set(err, "the disk holds more than one Linux system");
			return NULL;
		}
		found = *root;
	}
	if (found)
		return xstrdup(found);
	err_set(err, "libguestfs finds no Linux system on the disk");
	err_hint(err, "It needs an unencrypted root, with /bin and /etc/fstab, in a file system "
		      "that Linux 6.1 reads.");
	return NULL;
}

/* A task boots vmrun's kernel, so these would be dead weight. */
static bool is_for_booting(const char *point)
{
	return str_eq(point, "/boot") || str_after(point, "/boot/") || str_eq(point, "/efi");
}

static int list_mounts(guestfs_h *guestfs, const char *root, struct strv *mounts, struct err *err)
{
	AUTO(session_free_list) char **table = guestfs_inspect_get_mountpoints(guestfs, root);
	AUTO(strv_free) struct strv points = { 0 };

	if (!table)
		return session_fail(guestfs, "cannot read /etc/fstab", err);
	/* An entry with no device of this disk's is for a scratch disk, or a network's. */
	for (char **pair = table; *pair; pair += 2)
		if (pair[0][0] == '/' && pair[0][1] && !is_for_booting(pair[0]) &&
		    (str_after(pair[1], "/dev/") || str_after(pair[1], "btrfsvol:")))
			strv_push(&points, pair[0]);
	if (points.len > IMPORT_MOUNTS_MAX)
		return err_set(err, "/etc/fstab has more than %d file systems", IMPORT_MOUNTS_MAX);
	strv_sort(&points);
	strv_extend(mounts, ARGV("/", root));
	for (size_t i = 0; i < points.len; i++)
		for (char **pair = table; *pair; pair += 2)
			if (str_eq(pair[0], points.items[i]))
				strv_extend(mounts, ARGV(pair[0], pair[1]));
	return 0;
}

static int mount_all(guestfs_h *guestfs, const struct strv *mounts, const char *under,
		     struct err *err)
{
	for (size_t i = 0; i < mounts->len; i += 2) {
		AUTO_FREE char *point = xasprintf("%s%s", under, mounts->items[i]);
		AUTO_FREE char *what = xasprintf("cannot mount its %.100s", mounts->items[i]);

		if (guestfs_mount_ro(guestfs, mounts->items[i + 1], point) < 0)
			return session_fail(guestfs, what, err);
	}
	return 0;
}

/* du, since a compressed file system takes less than its files will. */
static int measure(guestfs_h *guestfs, struct cloud_image *cloud, struct err *err)
{
	int64_t kib = guestfs_du(guestfs, "/");

	if (kib < 0)
		return session_fail(guestfs, "cannot measure its files", err);
	for (size_t i = 0; i < cloud->mounts.len; i += 2) {
		AUTO(guestfs_free_statvfs_ptr)
		struct guestfs_statvfs *fs = guestfs_statvfs(guestfs, cloud->mounts.items[i]);

		if (!fs)
			return session_fail(guestfs, "cannot count its files", err);
		cloud->files += MIN((uint64_t)fs->files - fs->ffree, IMPORT_ENTRIES_MAX + 1);
	}
	if ((uint64_t)kib > IMPORT_BYTES_MAX / KIB || cloud->files > IMPORT_ENTRIES_MAX)
		return err_set(err, "it has more than %d files, or %s", IMPORT_ENTRIES_MAX,
			       units_size(IMPORT_BYTES_MAX).text);
	cloud->bytes = kib * KIB;
	return 0;
}

int cloud_image_inspect(guestfs_h *guestfs, const char *own_device, struct cloud_image *out,
			struct err *err)
{
	AUTO_FREE char *root = find_root(guestfs, own_device, err);

	if (!root || list_mounts(guestfs, root, &out->mounts, err) < 0 ||
	    mount_all(guestfs, &out->mounts, "", err) < 0 || adapt_check(guestfs, err) < 0 ||
	    measure(guestfs, out, err) < 0)
		return -1;
	return guestfs_umount_all(guestfs) < 0 ? session_fail(guestfs, "cannot unmount it", err)
					       : 0;
}

int cloud_image_copy(guestfs_h *guestfs, const struct cloud_image *cloud, struct err *err)
{
	if (guestfs_mkdir(guestfs, SOURCE_DIR) < 0)
		return session_fail(guestfs, "cannot create " SOURCE_DIR, err);
	if (mount_all(guestfs, &cloud->mounts, SOURCE_DIR, err) < 0)
		return -1;
	if (guestfs_cp_a(guestfs, SOURCE_DIR "/.", "/") < 0)
		return session_fail(guestfs, "cannot copy its files", err);
	for (size_t i = cloud->mounts.len; i > 0; i -= 2) {
		AUTO_FREE char *point = xasprintf(SOURCE_DIR "%s", cloud->mounts.items[i - 2]);

		if (guestfs_umount(guestfs, point) < 0)
			return session_fail(guestfs, "cannot unmount it", err);
	}
	/* /etc/fstab names disks that are gone, and `mount -a` would fail on them. */
	if (guestfs_rm_f(guestfs, "/etc/fstab") < 0 || guestfs_touch(guestfs, "/etc/fstab") < 0 ||
	    guestfs_rmdir(guestfs, SOURCE_DIR) < 0)
		return session_fail(guestfs, "cannot empty /etc/fstab", err);
	return 0;
}

void cloud_image_free(struct cloud_image *cloud)
{
	strv_free(&cloud->mounts);
}
