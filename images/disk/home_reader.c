#include "images/disk/home_reader.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/wire/guest.h"
#include "images/disk/guestfs_session.h"
#include "images/disk/workspace.h"

#define TOP_LAYER WORKSPACE "/top.qcow2"
#define QCOW2_SIZE_OFFSET 24

/* The size of the disk in a qcow2 file, as an argument for qemu-img. The caller frees it. */
static char *read_disk_size(const char *file, struct err *err)
{
	AUTO_FD int fd = open(file, O_RDONLY | O_CLOEXEC);
	uint64_t size;
	ssize_t len = fd < 0 ? -1 : pread(fd, &size, sizeof(size), QCOW2_SIZE_OFFSET);

	if (len == sizeof(size))
		return xasprintf("%" PRIu64, be64toh(size));
	if (len < 0)
		err_sys(err, "cannot read it");
	else
		err_set(err, "it is cut short");
	return NULL;
}

/*
 * Creates top: an empty overlay on the qcow2 file, whose backing file is below. The backing file is
 * named here, since the path in file's own header is not trusted, and is wrong once the data folder
 * has moved. qemu-img has no sandbox, so it is told the size and does not open file.
 */
static int create_overlay(const char *file, const char *below, const char *below_format,
			  const char *top, struct err *err)
{
	AUTO_FREE char *program = program_find("qemu-img", "qemu-utils", err);
	AUTO_FREE char *backing = xasprintf("json:{\"driver\":\"qcow2\","
					    "\"file\":{\"driver\":\"file\",\"filename\":\"%s\"},"
					    "\"backing\":{\"driver\":\"%s\","
					    "\"file\":{\"driver\":\"file\",\"filename\":\"%s\"}}}",
					    file, below_format, below);
	AUTO_FREE char *size = program ? read_disk_size(file, err) : NULL;
	const struct spawn spawn = {
		.argv = ARGV(program, "create", "-u", "-f", "qcow2", "-F", "qcow2", "-b", backing,
			     top, size),
	};

	if (!program)
		return -1;
	if (!size || spawn_check(&spawn, NULL, err) < 0)
		return err_wrap(err, "cannot open the task's disk");
	return 0;
}

/*
 * Replaying the journal writes to the disk, so a throwaway overlay takes those writes. A qcow2
 * header has no room to name a long backing chain, so each layer of the image gets its own overlay.
 */
static int make_top_layer(struct err *err)
{
	AUTO_FREE char *below = xasprintf(WORKSPACE_CHAIN, (size_t)0);
	const char *format = "raw";

	for (size_t i = 1;; i++) {
		AUTO_FREE char *layer = xasprintf(WORKSPACE_CHAIN, i);
		AUTO_FREE char *covered = xasprintf("%s.covered", layer);

		if (!file_exists(layer))
			return create_overlay(WORKSPACE_OVERLAY, below, format, TOP_LAYER, err);
		if (create_overlay(layer, below, format, covered, err) < 0)
			return -1;
		str_replace(&below, covered);
		format = "qcow2";
	}
}

static int send_home(guestfs_h *guestfs, int out, struct err *err)
{
	AUTO_FREE char *target = xasprintf("/dev/fd/%d", out);

	if (guestfs_mount_vfs(guestfs, "ro", "ext4", "/dev/sda", "/") < 0)
		return session_fail(guestfs, "the task's file system cannot be mounted", err);
	if (guestfs_tar_out(guestfs, GUEST_HOME, target) < 0)
		return session_fail(guestfs, "cannot read all of " GUEST_HOME, err);
	return 0;
}

int home_reader_send(bool kvm, int out, struct err *err)
{
	AUTO(guestfs_close_ptr) guestfs_h *guestfs = NULL;

	if (make_top_layer(err) < 0 || !(guestfs = session_create(kvm, err)))
		return -1;
	if (guestfs_add_drive_opts(guestfs, TOP_LAYER, GUESTFS_ADD_DRIVE_OPTS_FORMAT, "qcow2",
				   GUESTFS_ADD_DRIVE_OPTS_CACHEMODE, "unsafe", -1) < 0)
		return session_fail(guestfs, "cannot set up libguestfs", err);
	return session_launch(guestfs, err) < 0 ? -1 : send_home(guestfs, out, err);
}
