#include "images/disk/guestfs_session.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/os/tsc.h"
#include "common/text/escape.h"
#include "images/disk/appliance.h"

#define MEMORY_MB 768
#define CONSOLE_TAIL_MAX 400
/*
 * libguestfs has no way to ask tar for more than the user.* attributes, which would lose file
 * capabilities. The kernel hands an argument that it does not know on as a variable.
 */
#define KERNEL_ARGUMENTS "TAR_OPTIONS=--xattrs-include=*"

int session_fail(guestfs_h *guestfs, const char *what, struct err *err)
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

static int choose_accelerator(guestfs_h *guestfs, bool kvm)
{
	AUTO_FREE char *arguments = NULL;

	if (kvm)
		return guestfs_set_append(guestfs, KERNEL_ARGUMENTS);
	if (guestfs_set_backend_setting(guestfs, "force_tcg", "1") < 0)
		return -1;
	/* An emulated kernel that has to calibrate its clock hangs at random. */
	arguments = xasprintf(KERNEL_ARGUMENTS " tsc_early_khz=%" PRIu64 " tsc=reliable",
			      tsc_khz_since(tsc_sample()));
	return guestfs_set_append(guestfs, arguments);
}

static int configure(guestfs_h *guestfs, bool kvm, struct err *err)
{
	if (guestfs_set_backend(guestfs, "direct") < 0 || guestfs_set_network(guestfs, 0) < 0 ||
	    guestfs_set_hv(guestfs, WORKSPACE_QEMU) < 0 ||
	    guestfs_set_recovery_proc(guestfs, 0) < 0 ||
	    guestfs_set_memsize(guestfs, MEMORY_MB) < 0 ||
	    guestfs_set_path(guestfs, APPLIANCE_DIR) < 0 ||
	    guestfs_set_tmpdir(guestfs, WORKSPACE) < 0 ||
	    guestfs_set_cachedir(guestfs, WORKSPACE) < 0 || choose_accelerator(guestfs, kvm) < 0)
		return session_fail(guestfs, "cannot set up libguestfs", err);
	return 0;
}

guestfs_h *session_create(bool kvm, struct err *err)
{
	AUTO(guestfs_close_ptr) guestfs_h *guestfs = guestfs_create();

	if (!guestfs) {
		err_sys(err, "cannot set up libguestfs");
		return NULL;
	}
	guestfs_set_error_handler(guestfs, NULL, NULL);
	if (appliance_build(guestfs_get_path(guestfs), err) < 0 || configure(guestfs, kvm, err) < 0)
		return NULL;
	return take_ptr(&guestfs);
}

int session_launch(guestfs_h *guestfs, struct err *err)
{
	AUTO(buf_free) struct buf tail = { 0 };
	AUTO_FREE char *shown = NULL;
	int listener =
		guestfs_set_event_callback(guestfs, keep_tail, GUESTFS_EVENT_APPLIANCE, 0, &tail);
	int result = guestfs_launch(guestfs);

	guestfs_delete_event_callback(guestfs, listener);
	if (result == 0)
		return 0;
	session_fail(guestfs, "libguestfs did not start", err);
	shown = escape_dup(buf_str(&tail), ESCAPE_LINE);
	return tail.len ? err_hint(err, "Its last output: %s", shown) : -1;
}

void session_free_list(char ***list)
{
	for (char **item = *list; item && *item; item++)
		free(*item);
	free(take_ptr(list));
}
