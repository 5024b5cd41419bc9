/* vmrun-domain: boots one VM through libvirt, as its supervisor asks. Trusts the supervisor. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/tsc.h"
#include "common/sandbox/namespace.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "images/archive/memory_archive.h"
#include "vmrun/vm/domain/capabilities.h"
#include "vmrun/vm/domain/driver.h"
#include "vmrun/vm/domain/footprint.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/domain/protocol.h"
#include "vmrun/vm/domain/xml.h"
#include "vmrun/vm/host/qemu.h"

#define INITRAMFS_PART_MAX (32 * MIB)

static int append_init(struct buf *out, const struct buf *program, struct err *err)
{
	AUTO(memory_archive_free) struct memory_archive cpio = { 0 };

	if (memory_archive_begin(&cpio, ARCHIVE_FORMAT_CPIO_SVR4_NOCRC, out, err) < 0 ||
	    memory_archive_add(&cpio, "/init", S_IFREG | 0755, 0, program, err) < 0)
		return -1;
	return memory_archive_finish(&cpio, err);
}

/* The image's modules, and this vmrun's guest program as /init. */
static int write_initramfs(const char *modules, const char *init, struct err *err)
{
	AUTO(buf_free) struct buf archives = { 0 };
	AUTO(buf_free) struct buf program = { 0 };

	/* The kernel unpacks one archive after another. */
	if (file_read(modules, INITRAMFS_PART_MAX, &archives, err) < 0 ||
	    file_read(init, INITRAMFS_PART_MAX, &program, err) < 0 ||
	    append_init(&archives, &program, err) < 0)
		return -1;
	return file_write(LAYOUT_VM_INITRAMFS, archives.data, archives.len, 0400, err);
}

static int create(const struct msg *request, const char *qemu, struct tsc_sample start,
		  struct err *err)
{
	AUTO_FREE char *emulator = program_libexec("vmrun-qemu", err);
	AUTO_FREE char *init = emulator ? program_libexec("vmrun-guest", err) : NULL;
	const char *cache_dir = msg_get(request, "cache_dir");
	uint64_t disk_bytes = msg_get_u64(request, "disk_bytes", 0);
	AUTO(msg_free) struct msg started = { .type = DOMAIN_STARTED };
	struct domain_spec spec = {
		.emulator = emulator,
		.kvm = msg_get_u64(request, "kvm", 0),
		.has_rescued_disk = msg_get_u64(request, "has_rescued_disk", 0),
		.layers = msg_get_u64(request, "layers", 0),
		.backing_files = msg_get_u64(request, "backing_files", 0),
		.cpus = msg_get_u64(request, "cpus", 0),
		.memory_bytes = msg_get_u64(request, "memory_bytes", 0),
		.tsc_khz = tsc_khz_since(start),
	};
	AUTO_FREE char *xml = NULL;
	pid_t pid;

	if (!init || write_initramfs(msg_get(request, "modules"), init, err) < 0)
		return -1;
	capabilities_restore(cache_dir, qemu, spec.kvm);
	xml = xml_describe(&spec);
	pid = driver_create(xml, err);
	if (pid < 0)
		return -1;
	capabilities_keep(cache_dir, qemu, spec.kvm);
	msg_add_u64(&started, "pid", pid);
	if (channel_send(DOMAIN_LINK_FD, &started, err) < 0)
		return -1;
	return disk_bytes > 0 ? driver_grow_disk(disk_bytes, err) : 0;
}

static int switch_disk(const struct msg *request, struct err *err)
{
	AUTO(msg_free) struct msg answer = { .type = DOMAIN_SWITCHED };
	AUTO_FREE char *xml = xml_describe_snapshot(msg_get(request, "overlay"));

	if (driver_snapshot(xml, err) < 0)
		msg_add(&answer, "error", err->text);
	return channel_send(DOMAIN_LINK_FD, &answer, err);
}

/* Returns only on failure. */
static int serve(struct err *err)
{
	struct tsc_sample start = tsc_sample();
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(installed_free) struct installed qemu = { 0 };

	/* While we still have the user's PATH and HOME. */
	if (qemu_examine(&qemu, err) < 0 || qemu_write_examined(LAYOUT_QEMU, &qemu, err) < 0)
		return -1;
	/* libvirt starts up while the supervisor prepares the files. */
	if (driver_open(err) < 0 || channel_recv(DOMAIN_LINK_FD, &request, NO_TIMEOUT, err) < 0 ||
	    msg_expect(&request, DOMAIN_BOOT, err) < 0 ||
	    create(&request, qemu.argv.items[0], start, err) < 0 || driver_resume(err) < 0)
		return -1;
	footprint_shrink();
	while (driver_watch(DOMAIN_LINK_FD, err) == 0 &&
	       channel_recv(DOMAIN_LINK_FD, &request, NO_TIMEOUT, err) == 0 &&
	       msg_expect(&request, DOMAIN_SWITCH, err) == 0 && switch_disk(&request, err) == 0)
		;
	return -1;
}

/* Loads the driver in namespaces like a VM's, since libvirt behaves differently for root. */
static int probe(struct err *err)
{
	if (namespace_enter(CLONE_NEWNS, err) < 0)
		return -1;
	if (mount("vmrun", LAYOUT_TOP, "tmpfs", 0, NULL) < 0)
		return err_sys(err, "cannot mount a tmpfs");
	return driver_open(err);
}

int main(int argc, char **argv)
{
	AUTO(msg_free) struct msg failure = { 0 };
	struct err err;

	signal(SIGPIPE, SIG_IGN);
	if (argc == 2 && str_eq(argv[1], DOMAIN_PROBE_OPTION)) {
		if (probe(&err) == 0)
			_exit(0);
		fputs(err.text, stderr);
		_exit(1);
	}
	serve(&err);
	msg_set_failed(&failure, &err);
	channel_send(DOMAIN_LINK_FD, &failure, &err);
	/* Wait to be killed, so that the supervisor reads the failure before it sees our exit. */
	channel_recv(DOMAIN_LINK_FD, &failure, NO_TIMEOUT, &err);
	_exit(1);
}
