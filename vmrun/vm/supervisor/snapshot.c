#include "vmrun/vm/supervisor/snapshot.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/os/spawn.h"
#include "common/sandbox/mount_tree.h"
#include "common/sandbox/namespace.h"
#include "vmrun/state/store/backing.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/domain/protocol.h"
#include "vmrun/vm/host/qemu.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/peer.h"

/* Where the child that enters QEMU's sandbox finds its descriptors. */
enum {
	QEMU_FD = 3,
	TREE_FD
};

struct snapshot {
	bool under_way;
	size_t overlays; /* how many QEMU has been given */
};

static int enter_sandbox(struct err *err)
{
	return setns(QEMU_FD, CLONE_NEWNS) < 0 ? err_sys(err, "cannot enter QEMU's sandbox") : 0;
}

static int attach_overlay(void *view, struct err *err)
{
	return enter_sandbox(err) < 0 ? -1 : mount_tree_attach(TREE_FD, view, err);
}

/* The kernel refuses while a file is open for writing, so success shows that QEMU has let go. */
static int make_read_only(const char *view, struct err *err)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_RDONLY };

	if (mount_setattr(AT_FDCWD, view, AT_SYMLINK_NOFOLLOW, &attr, sizeof(attr)) < 0)
		return err_sys(err, "cannot stop QEMU from writing to the snapshot");
	return 0;
}

/* All but the newest, since an earlier snapshot may have failed half way. */
static int seal_old_disks(void *context, struct err *err)
{
	const struct snapshot *snapshot = context;

	if (enter_sandbox(err) < 0 || make_read_only(LAYOUT_DISK, err) < 0)
		return -1;
	for (size_t i = 0; i + 1 < snapshot->overlays; i++) {
		AUTO_FREE char *view = xasprintf(LAYOUT_OVERLAYS "/%zu", i);

		if (make_read_only(view, err) < 0)
			return -1;
	}
	return 0;
}

static int exit_at_once(void *context)
{
	(void)context;
	return 0;
}

/* Calls change in a child, which can enter QEMU's sandbox and need not come back. */
static int change_sandbox(const struct supervisor *sup, int (*change)(void *, struct err *),
			  void *context, int tree, struct err *err)
{
	AUTO_FD int qemu = pidfd_of(sup->qemu);
	const struct spawn spawn = {
		.argv = ARGV("snapshot"),
		.fds = { SPAWN_NULL, SPAWN_NULL, SPAWN_NULL, [QEMU_FD] = qemu, [TREE_FD] = tree },
		.fd_count = TREE_FD + 1,
		.prepare = change,
		.run = exit_at_once,
		.context = context,
	};
	pid_t child = qemu < 0 ? err_sys(err, "cannot find QEMU") : spawn_start(&spawn, err);
	int status = child < 0 ? -1 : spawn_wait(child, err);

	return status > 0 ? err_set(err, "cannot change QEMU's sandbox: status %d", status)
			  : status;
}

static int push_overlay(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *staged = backing_stage(&sup->task, err);

	if (!staged || qemu_create_overlay(staged, BACKING_HEADER_NAME, "qcow2",
					   sup->vm.spec.disk_bytes, &sup->user_env, err) < 0)
		return -1;
	return backing_push(&sup->task, staged, err);
}

/* Shows the new disk at view, to libvirt and to QEMU. */
static int show_overlay(const struct supervisor *sup, char *view, struct err *err)
{
	AUTO_FREE char *disk = task_path(&sup->task, VM_DISK);
	AUTO_FREE char *mount_point =
		xasprintf(LAYOUT_OVERLAYS_SOURCE "/%zu", sup->snapshot->overlays);
	AUTO_FD int tree = mount_tree_copy(disk, true, err);

	if (tree < 0 || file_write(mount_point, "", 0, 0600, err) < 0 ||
	    namespace_bind(disk, view, false, err) < 0)
		return -1;
	return change_sandbox(sup, attach_overlay, view, tree, err);
}

int snapshot_begin(struct supervisor *sup, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = DOMAIN_SWITCH };
	AUTO_FREE char *view = NULL;
	const char *name = sup->task.name;

	if (!sup->snapshot)
		sup->snapshot = xcalloc(1, sizeof(*sup->snapshot));
	if (sup->phase != PHASE_READY || !sup->command || sup->snapshot->under_way) {
		err_set(err, "task %s is starting, stopping or being forked", name);
		return err_hint(err, "Try again in a moment.");
	}
	if (sup->image.layers.len + sup->task.backing_files >= IMAGE_LAYERS_MAX) {
		err_set(err, "its disk has %d layers from its image and earlier forks, the most",
			IMAGE_LAYERS_MAX);
		return err_hint(
			err, "A task that is not running can be forked still: vmrun stop %s", name);
	}
	view = xasprintf(LAYOUT_OVERLAYS "/%zu", sup->snapshot->overlays);
	if (push_overlay(sup, err) < 0 || show_overlay(sup, view, err) < 0)
		return -1;
	sup->snapshot->overlays++;
	sup->snapshot->under_way = true;
	msg_add(&request, "overlay", view);
	peer_send(sup->domain, &request);
	return 0;
}

void snapshot_on_switched(struct supervisor *sup, const struct msg *answer)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };
	const char *failure = msg_get(answer, "error");
	struct err err;
	int result = failure ? err_set(&err, "%s", failure)
			     : change_sandbox(sup, seal_old_disks, sup->snapshot, SPAWN_NULL, &err);

	if (result < 0)
		msg_set_failed(&reply, &err);
	else
		msg_add_u64(&reply, "backing_files", sup->task.backing_files);
	sup->snapshot->under_way = false;
	clients_on_snapshot(sup, &reply);
}
