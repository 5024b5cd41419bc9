#include "vmrun/vm/supervisor/machine.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "bridge/hide/protocol.h"
#include "bridge/shares/launch.h"
#include "bridge/vsock/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/unix_socket.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/hiding.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/domain/protocol.h"
#include "vmrun/vm/host/qemu.h"
#include "vmrun/vm/supervisor/children.h"
#include "vmrun/vm/supervisor/connection_rate.h"
#include "vmrun/vm/supervisor/console.h"
#include "vmrun/vm/supervisor/disks.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/guest.h"
#include "vmrun/vm/supervisor/isolate.h"
#include "vmrun/vm/supervisor/peer.h"
#include "vmrun/vm/supervisor/role.h"
#include "vmrun/vm/supervisor/snapshot.h"

/* text, then the indented lines from index on, which are its hints. The caller frees it. */
static char *with_hints(const char *text, const struct strv *lines, size_t index)
{
	struct buf whole = { 0 };

	buf_puts(&whole, text);
	for (; index < lines->len && str_after(lines->items[index], "  "); index++)
		buf_printf(&whole, "\n%s", str_after(lines->items[index], "  "));
	return buf_take(&whole);
}

/* The last "PROGRAM: TEXT" in a log, as TEXT; or NULL. The caller frees it. */
static char *last_error_in(const char *log_path, const char *program)
{
	AUTO(buf_free) struct buf tail = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	log_tail(log_path, &tail);
	strv_split(&lines, tail.data, tail.len, '\n');
	for (size_t i = lines.len; i-- > 0;) {
		const char *start = strstr(lines.items[i], program);
		const char *text = start ? str_after(start + strlen(program), ": ") : NULL;

		if (text)
			return with_hints(text, &lines, i + 1);
	}
	return NULL;
}

static void describe_exit(const char *name, int status, const char *message, struct err *err)
{
	if (WIFSIGNALED(status))
		err_set(err, "%s was killed by SIG%s", name, sigabbrev_np(WTERMSIG(status)) ?: "?");
	else if (message)
		err_set(err, "%s failed: %s", name, message);
	else
		err_set(err, "%s exited with status %d", name, WEXITSTATUS(status));
}

void machine_describe_exit(const struct supervisor *sup, const char *name, int status,
			   struct err *err)
{
	AUTO_FREE char *message = last_error_in(sup->host_log.path, name);

	describe_exit(name, status, message, err);
}

static void on_worker_exit(struct supervisor *sup, const char *name, int status)
{
	struct err err;

	/* A worker exits 0 when QEMU hangs up, and then QEMU's end is the cause. */
	if (status == 0)
		return;
	machine_describe_exit(sup, name, status, &err);
	/* QEMU runs on without libvirt. */
	ending_fail(sup, str_eq(name, DOMAIN_PROGRAM) ? DAMAGE_SLIGHT : DAMAGE_CUT_OFF, &err);
}

static void on_qemu_exit(struct supervisor *sup, const char *name, int status)
{
	AUTO_FREE char *message = last_error_in(LAYOUT_QEMU_LOG, QEMU_PROGRAM);
	AUTO_FREE char *fatal_line = console_fatal_line(sup);
	struct err err;

	if (status != 0)
		describe_exit(name, status, message, &err);
	else if (fatal_line)
		err_set(&err, "the guest gave up: %s", fatal_line);
	else
		err_set(&err, "the VM was shut down, from inside or by a signal to QEMU");
	ending_fail(sup, DAMAGE_TOTAL, &err);
}

static int adopt_qemu(struct supervisor *sup, pid_t pid, struct err *err)
{
	sup->vm.qemu_pid = isolate_host_pid(sup, pid);
	if (sup->vm.qemu_pid == 0)
		return err_set(err, "QEMU ended as soon as it had started");
	sup->qemu = pid;
	children_adopt(sup, pid, "QEMU", on_qemu_exit);
	return role_store(sup, err);
}

static void on_domain_message(void *context, const struct msg *msg)
{
	struct supervisor *sup = context;
	struct err err;

	if (sup->phase == PHASE_ENDED)
		return;
	if (msg->type == DOMAIN_SWITCHED)
		snapshot_on_switched(sup, msg);
	else if (msg_expect(msg, DOMAIN_STARTED, &err) < 0 ||
		 adopt_qemu(sup, (pid_t)msg_get_u64(msg, "pid", 0), &err) < 0)
		ending_fail(sup, DAMAGE_TOTAL, &err);
}

static int start_domain(struct supervisor *sup, struct err *err)
{
	/* A hang-up is ignored: on_worker_exit() is about to get the status, which says more. */
	static const struct peer_ops ops = { .on_message = on_domain_message };
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;

	if (channel_pair(&ours, &theirs, err) < 0)
		return -1;
	sup->domain = peer_new(sup->loop, take_fd(&ours), &ops, sup);
	return children_start(
		sup,
		(struct spawn){
			.argv = ARGV(DOMAIN_PROGRAM),
			.env = strv_array(&sup->user_env),
			.fds = { [STDOUT_FILENO] = SPAWN_NULL, [DOMAIN_LINK_FD] = theirs },
			.fd_count = DOMAIN_LINK_FD + 1,
		},
		on_worker_exit, err);
}

/* Starts the process that reads git's ignore rules. Returns the shares worker's link to it. */
static int start_ignores(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *packs = vm_path(&sup->vm, VM_SCRATCH "/share-packs");
	struct spawn spawn = {
		.argv = ARGV(IGNORES_PROGRAM, LAYOUT_FS "/" SHARES_ORIGINS),
		.dir = packs, /* not an argument, since a standby VM's folder moves */
		.env = strv_array(&sup->user_env),
		.fds = { [STDOUT_FILENO] = SPAWN_NULL },
		.fd_count = IGNORES_LINK_FD + 1,
	};
	AUTO_FD int asking = -1;
	AUTO_FD int answering = -1;
	int ends[2];

	if (mkdir(packs, 0700) < 0)
		return err_sys(err, "cannot create %s", packs);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket pair");
	asking = ends[0];
	spawn.fds[IGNORES_LINK_FD] = answering = ends[1];
	return children_start(sup, spawn, on_worker_exit, err) < 0 ? -1 : take_fd(&asking);
}

static int start_shares(struct supervisor *sup, struct err *err)
{
	AUTO_FD int listener = socket_listen(LAYOUT_FS_SOCKET, err);
	AUTO_FD int ignores = listener < 0 ? -1 : start_ignores(sup, err);
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn spawn = {
		.fds = { [STDOUT_FILENO] = connection_rate_report_fd(sup),
			 [SHARES_LISTENER_FD] = listener,
			 [SHARES_IGNORES_FD] = ignores },
		.fd_count = SHARES_IGNORES_FD + 1,
	};

	if (ignores < 0 || hiding_vm_policy(&sup->places, &sup->vm, &policy, err) < 0)
		return -1;
	strv_extend(&argv, ARGV(SHARES_PROGRAM, LAYOUT_FS));
	hide_policy_to_args(&policy, &argv);
	spawn.argv = strv_array(&argv);
	return children_start(sup, spawn, on_worker_exit, err);
}

static int start_vsock(struct supervisor *sup, struct err *err)
{
	AUTO_FD int listener = socket_listen(LAYOUT_VSOCK_SOCKET, err);
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;

	if (listener < 0 || channel_pair(&ours, &theirs, err) < 0)
		return -1;
	guest_init(sup, take_fd(&ours));
	return children_start(sup,
			      (struct spawn){
				      .argv = ARGV("vmrun-vsock"),
				      .fds = { [STDOUT_FILENO] = connection_rate_report_fd(sup),
					       [VSOCK_LISTENER_FD] = listener,
					       [VSOCK_LINK_FD] = theirs },
				      .fd_count = VSOCK_LINK_FD + 1,
			      },
			      on_worker_exit, err);
}

static void request_boot(struct supervisor *sup)
{
	AUTO_FREE char *cache_dir = xasprintf("%s/capabilities", sup->places.data);
	AUTO(msg_free) struct msg boot = { .type = DOMAIN_BOOT };

	msg_add_u64(&boot, "kvm", sup->vm.spec.kvm);
	msg_add_u64(&boot, "has_rescued_disk", sup->vm.rescued_disk != NULL);
	msg_add_u64(&boot, "cpus", sup->vm.spec.cpus);
	msg_add_u64(&boot, "memory_bytes", sup->vm.spec.memory_bytes);
	/* A new disk has its size already. */
	if (sup->vm.disk_has_work)
		msg_add_u64(&boot, "disk_bytes", sup->vm.spec.disk_bytes);
	msg_add_u64(&boot, "layers", sup->image.layers.len);
	msg_add_u64(&boot, "backing_files", sup->vm.backing_files);
	msg_add(&boot, "modules", sup->image.initramfs);
	msg_add(&boot, "cache_dir", cache_dir);
	peer_send(sup->domain, &boot);
}

int machine_start(struct supervisor *sup, struct err *err)
{
	/* libvirt first, as it is the slowest to start. */
	if (start_domain(sup, err) < 0 || start_vsock(sup, err) < 0 || console_open(sup, err) < 0 ||
	    disks_prepare(sup, err) < 0 || start_shares(sup, err) < 0)
		return -1;
	request_boot(sup);
	return 0;
}
