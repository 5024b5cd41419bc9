#include "vmrun/vm/domain/driver.h"

#include <endian.h>
#include <fcntl.h>
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/package.h"
#include "common/text/units.h"
#include "vmrun/vm/domain/layout.h"

#define QCOW2_SIZE_AT 24
#define PID_FILE LAYOUT_LIBVIRT "/run/qemu/" LAYOUT_DOMAIN_NAME ".pid"

static const char settings[] = "stdio_handler = \"file\"\n"   /* there is no virtlogd */
			       "security_driver = \"none\"\n" /* the wrapper confines QEMU */
			       "max_core = 0\n";

/* Global, as libvirt's event loop is. Nothing is freed: the supervisor kills this process. */
static virConnectPtr connection;
static virDomainPtr domain;
static int paused; /* an eventfd */

static void stay_quiet(void *context, virErrorPtr error)
{
	(void)context;
	(void)error;
}

static int err_libvirt(struct err *err, const char *what)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, virGetLastErrorMessage());
	buf_chomp(&text);
	return err_set(err, "%s: %s", what, text.data);
}

static void *run_events(void *unused)
{
	while (virEventRunDefaultImpl() == 0)
		;
	return unused;
}

static int on_lifecycle(virConnectPtr conn, virDomainPtr dom, int event, int detail, void *context)
{
	(void)conn;
	(void)dom;
	(void)detail;
	(void)context;
	if (event == VIR_DOMAIN_EVENT_SUSPENDED)
		eventfd_write(paused, 1);
	return 0;
}

int driver_open(struct err *err)
{
	pthread_t thread;

	if (dir_make(LAYOUT_LIBVIRT "/etc", 0700, err) < 0 ||
	    file_write(LAYOUT_LIBVIRT "/etc/qemu.conf", settings, strlen(settings), 0600, err) < 0)
		return -1;
	clearenv();
	/* libvirt would run every QEMU in PATH, to see what it can do. */
	setenv("PATH", LAYOUT_TOP, 1);
	setenv("HOME", LAYOUT_LIBVIRT, 1);
	paused = eventfd(0, EFD_CLOEXEC);
	if (paused < 0)
		return err_sys(err, "cannot create an eventfd");
	virSetErrorFunc(NULL, stay_quiet);
	if (virInitialize() < 0 || virEventRegisterDefaultImpl() < 0)
		return err_libvirt(err, "cannot start libvirt");
	errno = pthread_create(&thread, NULL, run_events, NULL);
	if (errno != 0)
		return err_sys(err, "cannot start libvirt's event loop");
	connection = virConnectOpen("qemu:///embed?root=" LAYOUT_LIBVIRT);
	if (!connection) {
		err_libvirt(err, "cannot open libvirt's QEMU driver");
		return package_hint("libvirt-daemon-driver-qemu", err);
	}
	if (virConnectDomainEventRegister(connection, on_lifecycle, NULL, NULL) < 0)
		return err_libvirt(err, "cannot listen to libvirt");
	return 0;
}

pid_t driver_create(const char *xml, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	uint64_t pid;

	domain = virDomainCreateXML(connection, xml, VIR_DOMAIN_START_PAUSED);
	if (!domain)
		return err_libvirt(err, "QEMU did not start");
	/* libvirt has no call that gives QEMU's pid. */
	if (file_read(PID_FILE, KIB, &text, err) < 0)
		return -1;
	buf_chomp(&text);
	if (!units_parse_u64(buf_str(&text), &pid))
		return err_set(err, "%s holds no process id", PID_FILE);
	return (pid_t)pid;
}

/* From the file's header, since virDomainGetBlockInfo() cannot find a virtio-mmio disk. */
static int measure_disk(uint64_t *bytes, struct err *err)
{
	AUTO_FD int disk = open(LAYOUT_DISK, O_RDONLY | O_CLOEXEC);

	if (disk < 0 || pread(disk, bytes, sizeof(*bytes), QCOW2_SIZE_AT) != sizeof(*bytes))
		return err_sys(err, "cannot read the size of the disk");
	*bytes = be64toh(*bytes);
	return 0;
}

int driver_grow_disk(uint64_t bytes, struct err *err)
{
	uint64_t now_bytes = 0;

	/* Measure first, since QEMU would as readily cut the disk short. */
	if (measure_disk(&now_bytes, err) < 0)
		return -1;
	if (now_bytes < bytes &&
	    virDomainBlockResize(domain, LAYOUT_DISK, bytes, VIR_DOMAIN_BLOCK_RESIZE_BYTES) < 0)
		return err_libvirt(err, "cannot grow the disk");
	return 0;
}

int driver_resume(struct err *err)
{
	return virDomainResume(domain) < 0 ? err_libvirt(err, "cannot run the guest") : 0;
}

int driver_snapshot(const char *xml, struct err *err)
{
	virDomainSnapshotPtr snapshot = virDomainSnapshotCreateXML(
		domain, xml,
		VIR_DOMAIN_SNAPSHOT_CREATE_DISK_ONLY | VIR_DOMAIN_SNAPSHOT_CREATE_REUSE_EXT |
			VIR_DOMAIN_SNAPSHOT_CREATE_NO_METADATA | VIR_DOMAIN_SNAPSHOT_CREATE_ATOMIC);

	if (!snapshot)
		return err_libvirt(err, "QEMU took no snapshot");
	virDomainSnapshotFree(snapshot);
	return 0;
}

int driver_watch(int fd, struct err *err)
{
	struct pollfd fds[] = { { .fd = paused, .events = POLLIN },
				{ .fd = fd, .events = POLLIN } };
	eventfd_t count;
	int state;
	int reason;

	/* libvirt also announces the pause at creation, so check that the guest is still paused. */
	do {
		if (TEMP_FAILURE_RETRY(poll(fds, 2, -1)) < 0)
			return err_sys(err, "cannot watch the guest");
		if (!fds[0].revents)
			return 0;
		eventfd_read(paused, &count);
	} while (virDomainGetState(domain, &state, &reason, 0) < 0 || state != VIR_DOMAIN_PAUSED);
	/* The disk's error policy pauses the guest for this one error alone. */
	if (reason == VIR_DOMAIN_PAUSED_IOERROR)
		return err_set(err,
			       "the host's disk is full, so the VM could not write to its own");
	err_set(err, "QEMU stopped running the guest, as it does when KVM fails");
	return err_hint(err, "See the host's kernel log, or give run or resume --accel tcg.");
}
