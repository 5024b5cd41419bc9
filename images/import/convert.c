#include "images/import/convert.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/statvfs.h>

#include "common/base/alloc.h"
#include "images/import/adapt.h"
#include "images/import/cloud_image.h"
#include "images/import/container.h"
#include "images/import/requirements.h"
#include "images/import/target.h"

#define SPOOL_PATH WORKSPACE "/blobs"

/* The source comes first, for an /etc/fstab that names its disk by position. */
struct drives {
	const char *target;
	const char *default_root;
};

static const struct drives with_source = { "/dev/sdb", "/dev/sdc" };
static const struct drives without_source = { "/dev/sda", "/dev/sdb" };

static int add_drive(guestfs_h *guestfs, const char *path, const char *format, bool read_only,
		     struct err *err)
{
	if (guestfs_add_drive_opts(guestfs, path, GUESTFS_ADD_DRIVE_OPTS_FORMAT, format,
				   GUESTFS_ADD_DRIVE_OPTS_READONLY, read_only,
				   GUESTFS_ADD_DRIVE_OPTS_CACHEMODE, "unsafe", -1) < 0)
		return session_fail(guestfs, "QEMU cannot open the disk, which may be damaged",
				    err);
	return 0;
}

static guestfs_h *start_appliance(const struct conversion *job, struct err *err)
{
	AUTO(guestfs_close_ptr) guestfs_h *guestfs = NULL;

	*job->step = "starting libguestfs";
	if (target_create(err) < 0 || !(guestfs = session_create(job->kvm, err)))
		return NULL;
	if (job->format == FORMAT_QCOW2 &&
	    add_drive(guestfs, WORKSPACE_OVERLAY, "qcow2", true, err) < 0)
		return NULL;
	if (add_drive(guestfs, TARGET_PATH, "raw", false, err) < 0 ||
	    add_drive(guestfs, WORKSPACE_ROOT, "raw", true, err) < 0 ||
	    session_launch(guestfs, err) < 0)
		return NULL;
	return take_ptr(&guestfs);
}

/* QEMU pauses when the host's disk is full, which would look like a hang. */
static int check_room(uint64_t bytes, struct err *err)
{
	uint64_t needed = target_size(bytes, 0);
	struct statvfs fs;

	if (statvfs(WORKSPACE, &fs) < 0 || fs.f_bavail * fs.f_frsize >= needed)
		return 0;
	err_set(err, "the host's disk is too full: the image needs %s, and %s are free",
		units_size(needed).text, units_size(fs.f_bavail * fs.f_frsize).text);
	return err_hint(err, "Free some space and try again.");
}

static int finish(const struct conversion *job, guestfs_h *guestfs, const struct drives *drives,
		  uint64_t size, struct err *err)
{
	*job->step = "adding the user and the kernel's modules";
	if (adapt_root(guestfs, drives->default_root, err) < 0)
		return -1;
	return target_finish(guestfs, size, err);
}

static int convert_disk(const struct conversion *job, struct err *err)
{
	AUTO(guestfs_close_ptr) guestfs_h *guestfs = start_appliance(job, err);
	AUTO(cloud_image_free) struct cloud_image cloud = { 0 };
	uint64_t size;

	if (!guestfs)
		return -1;
	*job->step = "looking for the root file system";
	if (cloud_image_inspect(guestfs, with_source.default_root, &cloud, err) < 0 ||
	    check_room(cloud.bytes, err) < 0)
		return -1;
	*job->step = "copying files";
	size = target_size(cloud.bytes, cloud.files);
	if (target_mount(guestfs, with_source.target, size, err) < 0 ||
	    cloud_image_copy(guestfs, &cloud, err) < 0)
		return -1;
	return finish(job, guestfs, &with_source, size, err);
}

/* Writes the merged archive into a pipe, while libguestfs reads the other end. */
struct feeder {
	const struct merge *merge;
	int out;
	int result;
	struct err err;
};

static void *feed(void *context)
{
	struct feeder *feeder = context;

	feeder->result = merge_write(feeder->merge, feeder->out, &feeder->err);
	close(feeder->out);
	return NULL;
}

static int unpack_from(guestfs_h *guestfs, int in)
{
	AUTO_FREE char *source = xasprintf("/dev/fd/%d", in);

	return guestfs_tar_in_opts(guestfs, source, "/", GUESTFS_TAR_IN_OPTS_XATTRS, 1,
				   GUESTFS_TAR_IN_OPTS_ACLS, 1, -1);
}

static int unpack(guestfs_h *guestfs, const struct merge *merge, struct err *err)
{
	struct feeder feeder = { .merge = merge };
	pthread_t thread;
	int unpacked;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	feeder.out = ends[1];
	errno = pthread_create(&thread, NULL, feed, &feeder);
	if (errno) {
		close_fd(&ends[0]);
		close_fd(&ends[1]);
		return err_sys(err, "cannot start a thread");
	}
	unpacked = unpack_from(guestfs, ends[0]);
	close(ends[0]);
	pthread_join(thread, NULL);
	/* When one side fails, so does the other. A broken pipe is never the cause. */
	if (feeder.result < 0 && (unpacked == 0 || feeder.err.code != EPIPE)) {
		*err = feeder.err;
		return -1;
	}
	return unpacked < 0 ? session_fail(guestfs, "cannot unpack its files", err) : 0;
}

static bool has_path(void *tree, const char *path)
{
	return tree_has(tree, path);
}

static int convert_layers(const struct conversion *job, const struct layers *layers,
			  struct err *err)
{
	AUTO(merge_free) struct merge merge = { 0 };
	AUTO(guestfs_close_ptr) guestfs_h *guestfs = NULL;
	AUTO_FREE char *git = NULL;
	uint64_t size;

	if (merge_plan(layers, &merge, err) < 0 ||
	    !(git = requirements_check(has_path, merge.tree, err)) ||
	    check_room(merge.bytes, err) < 0 || !(guestfs = start_appliance(job, err)))
		return -1;
	*job->step = "copying files";
	size = target_size(merge.bytes, merge.files);
	if (target_mount(guestfs, without_source.target, size, err) < 0 ||
	    unpack(guestfs, &merge, err) < 0 || adapt_check(guestfs, err) < 0)
		return -1;
	return finish(job, guestfs, &without_source, size, err);
}

int convert(const struct conversion *job, struct strv *env, struct err *err)
{
	struct layers layers = { .items = { job->file }, .len = 1 };
	AUTO_FD int spool = -1;

	if (job->format == FORMAT_QCOW2)
		return convert_disk(job, err);
	*job->step = "reading the archive";
	if (job->format == FORMAT_CONTAINER) {
		spool = open(SPOOL_PATH, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (spool < 0)
			return err_sys(err, "cannot keep a copy of the layers");
		if (container_read(job->file, spool, &layers, env, err) < 0)
			return -1;
	}
	return convert_layers(job, &layers, err);
}
