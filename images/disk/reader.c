#include "images/disk/reader.h"

#include <guestfs.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/os/tsc.h"
#include "common/text/escape.h"
#include "common/wire/guest.h"
#include "images/disk/appliance.h"

#define MEMORY_MB 768
#define CONSOLE_TAIL_MAX 400
#define TOP_LAYER WORKSPACE "/top.qcow2"

/*
 * Creates top: an empty overlay on the qcow2 file, which lies on below. That is spelled out, since
 * the path in the file's own header is neither trusted nor, once the data has moved, right.
 */
static int cover(const char *file, const char *below, const char *below_format, const char *top,
		 struct err *err)
{
	AUTO_FREE char *program = program_find("qemu-img", "qemu-utils", err);
	AUTO_FREE char *backing = xasprintf("json:{\"driver\":\"qcow2\","
					    "\"file\":{\"driver\":\"file\",\"filename\":\"%s\"},"
					    "\"backing\":{\"driver\":\"%s\","
					    "\"file\":{\"driver\":\"file\",\"filename\":\"%s\"}}}",
					    file, below_format, below);
	const struct spawn spawn = {
		.argv = ARGV(program, "create", "-f", "qcow2", "-F", "qcow2", "-b", backing, top),
	};

	if (!program)
		return -1;
	if (spawn_check(&spawn, NULL, err) < 0)
		return err_wrap(err, "cannot open the task's disk");
	return 0;
}

/*
 * Replaying the journal writes to the disk. A layer on top takes those writes. A header has no room
 * to spell out a long chain, so each layer of the image is covered in turn.
 */
static int make_top_layer(struct err *err)
{
	AUTO_FREE char *below = xasprintf(WORKSPACE_CHAIN, (size_t)0);
	const char *format = "raw";

	for (size_t i = 1;; i++) {
		AUTO_FREE char *layer = xasprintf(WORKSPACE_CHAIN, i);
		AUTO_FREE char *covered = xasprintf("%s.covered", layer);

		if (!file_exists(layer))
			return cover(WORKSPACE_OVERLAY, below, format, TOP_LAYER, err);
		if (cover(layer, below, format, covered, err) < 0)
			return -1;
		str_replace(&below, covered);
		format = "qcow2";
	}
}

/* Quotes the first line of libguestfs's error, which may hold the guest's words. */
static int fail(guestfs_h *guestfs, const char *what, struct err *err)
{
	AUTO(buf_free) struct buf reason = { 0 };
	const char *text = guestfs_last_error(guestfs);

	if (!text)
		return err_set(err, "%s", what);
	escape_append(&reason, text, strcspn(text, "\n"), ESCAPE_LINE);
	return err_set(err, "%s: %s", what, buf_str(&reason));
}

static void keep_tail(guestfs_h *guestfs, void *context, uint64_t event, int handle, int flags,
		      const char *text, size_t len, const uint64_t *numbers, size_t count)
{
	struct buf *tail = context;

	(void)guestfs, (void)event, (void)handle, (void)flags, (void)numbers, (void)count;
	buf_append(tail, text, len);
	if (tail->len > CONSOLE_TAIL_MAX)
		buf_consume(tail, tail->len - CONSOLE_TAIL_MAX);
}

static int emulate(guestfs_h *guestfs)
{
	/* An emulated kernel that has to calibrate its clock hangs at random. */
	AUTO_FREE char *clock =
		xasprintf("tsc_early_khz=%" PRIu64 " tsc=reliable", tsc_khz_since(tsc_sample()));

	if (guestfs_set_backend_setting(guestfs, "force_tcg", "1") < 0)
		return -1;
	return guestfs_set_append(guestfs, clock);
}

static int configure(guestfs_h *guestfs, bool kvm, struct err *err)
{
	if (guestfs_set_backend(guestfs, "direct") < 0 || guestfs_set_network(guestfs, 0) < 0 ||
	    guestfs_set_recovery_proc(guestfs, 0) < 0 ||
	    guestfs_set_memsize(guestfs, MEMORY_MB) < 0 ||
	    guestfs_set_path(guestfs, APPLIANCE_DIR) < 0 ||
	    guestfs_set_tmpdir(guestfs, WORKSPACE) < 0 ||
	    guestfs_set_cachedir(guestfs, WORKSPACE) < 0 || (!kvm && emulate(guestfs) < 0) ||
	    guestfs_add_drive_opts(guestfs, TOP_LAYER, GUESTFS_ADD_DRIVE_OPTS_FORMAT, "qcow2",
				   GUESTFS_ADD_DRIVE_OPTS_CACHEMODE, "unsafe", -1) < 0)
		return fail(guestfs, "cannot set up libguestfs", err);
	return 0;
}

static int launch(guestfs_h *guestfs, struct err *err)
{
	AUTO(buf_free) struct buf tail = { 0 };
	AUTO_FREE char *shown = NULL;
	int listener =
		guestfs_set_event_callback(guestfs, keep_tail, GUESTFS_EVENT_APPLIANCE, 0, &tail);
	int result = guestfs_launch(guestfs);

	guestfs_delete_event_callback(guestfs, listener);
	if (result == 0)
		return 0;
	fail(guestfs, "libguestfs did not start", err);
	shown = escape_dup(buf_str(&tail), ESCAPE_LINE);
	return tail.len ? err_hint(err, "Its last output: %s", shown) : -1;
}

static int send_home(guestfs_h *guestfs, int out, struct err *err)
{
	AUTO_FREE char *target = xasprintf("/dev/fd/%d", out);

	if (guestfs_mount_vfs(guestfs, "ro", "ext4", "/dev/sda", "/") < 0)
		return fail(guestfs, "the task's file system cannot be mounted", err);
	if (guestfs_tar_out(guestfs, GUEST_HOME, target) < 0)
		return fail(guestfs, "cannot read all of " GUEST_HOME, err);
	return 0;
}

DEFINE_AUTO(guestfs_h, guestfs_close)

int reader_send_home(bool kvm, int out, struct err *err)
{
	AUTO(guestfs_close_ptr) guestfs_h *guestfs = guestfs_create();

	if (!guestfs)
		return err_sys(err, "cannot set up libguestfs");
	guestfs_set_error_handler(guestfs, NULL, NULL);
	if (make_top_layer(err) < 0 || appliance_build(guestfs_get_path(guestfs), err) < 0 ||
	    configure(guestfs, kvm, err) < 0 || launch(guestfs, err) < 0)
		return -1;
	return send_home(guestfs, out, err);
}
