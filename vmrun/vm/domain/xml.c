#include "vmrun/vm/domain/xml.h"

#include <inttypes.h>
#include <libxml/tree.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/strv.h"
#include "common/wire/guest.h"
#include "vmrun/vm/domain/layout.h"

#define QEMU_NAMESPACE "http://libvirt.org/schemas/domain/qemu/1.0"

/*
 * Steps of the kernel's start that each take an emulated guest a tenth of a second or more. The
 * kernel passes over a name that it does not have.
 * - The first two only tidy what tracefs shows: its list of functions, and enums in its formats.
 * - The jitter generator is a second seed for the crypto API, and no part of /dev/random.
 * - With no certificate, modules load unchecked. The guest's root may load unsigned ones anyway.
 */
#define SLOW_INITCALLS                                                                             \
	"ftrace_check_for_weak_functions,trace_eval_init,jent_mod_init,load_system_certificate_"   \
	"list"

DEFINE_AUTO(xmlDoc, xmlFreeDoc)
DEFINE_AUTO(xmlBuffer, xmlBufferFree)

static xmlNode *add_text(xmlNode *parent, const char *name, const char *text)
{
	return xmlNewTextChild(parent, NULL, BAD_CAST name, BAD_CAST text);
}

static xmlNode *add_number(xmlNode *parent, const char *name, uint64_t number)
{
	AUTO_FREE char *text = xasprintf("%" PRIu64, number);

	return add_text(parent, name, text);
}

static xmlNode *set_attributes(xmlNode *node, const char *const *pairs)
{
	for (; *pairs; pairs += 2)
		xmlSetProp(node, BAD_CAST pairs[0], BAD_CAST pairs[1]);
	return node;
}

/* ADD(parent, "element", "attribute", "value", ...) */
#define SET(node, ...) set_attributes(node, ARGV(__VA_ARGS__))
#define ADD(parent, name, ...) SET(add_text(parent, name, NULL), __VA_ARGS__)

static void add_emulated_arguments(struct buf *cmdline, const struct domain_spec *spec)
{
	/*
	 * The kernel often fails to calibrate its clock, and then hangs without a word. Its check
	 * of the timer interrupt assumes as wrongly that a CPU is never kept waiting.
	 */
	buf_printf(cmdline, " tsc_early_khz=%" PRIu64 " tsc=reliable no_timer_check",
		   spec->tsc_khz);
	/*
	 * QEMU translates code anew at each address, so ASLR makes programs start 4 times slower.
	 */
	buf_puts(cmdline, " norandmaps");
	/* Zeroing pages that are about to be filled is a third of reading a large file. */
	buf_puts(cmdline, " init_on_alloc=0");
	/* With one CPU, the kernel would rewrite 10,000 lock prefixes, which cost QEMU nothing. */
	buf_puts(cmdline, " noreplace-smp");
	buf_puts(cmdline, " initcall_blacklist=" SLOW_INITCALLS);
}

static void add_boot(xmlNode *domain, const struct domain_spec *spec)
{
	xmlNode *os = add_text(domain, "os", NULL);
	AUTO(buf_free) struct buf cmdline = { 0 };

	/* A panic reboots at once, and a reboot ends QEMU. */
	buf_puts(&cmdline, "console=ttyS0 quiet panic=-1 reboot=t cryptomgr.notests");
	if (!spec->kvm)
		add_emulated_arguments(&cmdline, spec);

	SET(add_text(os, "type", "hvm"), "arch", "x86_64", "machine", "microvm");
	add_text(os, "kernel", LAYOUT_VM_KERNEL);
	add_text(os, "initrd", LAYOUT_VM_INITRAMFS);
	add_text(os, "cmdline", cmdline.data);
	add_text(domain, "on_reboot", "destroy");
}

static void add_features(xmlNode *domain, const struct domain_spec *spec)
{
	xmlNode *features = add_text(domain, "features", NULL);

	/* The kernel finds virtio-mmio devices only through ACPI. */
	add_text(features, "acpi", NULL);
	/* Performance counters are more of the host's kernel to attack, and a side channel. */
	if (spec->kvm)
		ADD(features, "pmu", "state", "off");
}

static void add_processor(xmlNode *domain, const struct domain_spec *spec)
{
	/* libvirt's default model lacks instructions that today's programs take for granted. */
	xmlNode *cpu = ADD(domain, "cpu", "mode", spec->kvm ? "host-passthrough" : "maximum");

	add_number(domain, "vcpu", spec->cpus);
	if (spec->kvm) {
		/* Nested virtualisation is where many of KVM's escapes have been found. */
		ADD(cpu, "feature", "policy", "disable", "name", "vmx");
		ADD(cpu, "feature", "policy", "disable", "name", "svm");
		return;
	}
	/*
	 * These flags make programs copy with "rep movsb", which is the slowest way when emulated.
	 */
	ADD(cpu, "feature", "policy", "disable", "name", "erms");
	ADD(cpu, "feature", "policy", "disable", "name", "fsrm");
}

static void add_memory(xmlNode *domain, const struct domain_spec *spec)
{
	xmlNode *backing = add_text(domain, "memoryBacking", NULL);

	SET(add_number(domain, "memory", spec->memory_bytes), "unit", "bytes");
	/* The vhost-user workers map it too. */
	ADD(backing, "source", "type", "memfd");
	ADD(backing, "access", "mode", "shared");
}

static xmlNode *add_backing(xmlNode *above, const char *format, const char *file)
{
	xmlNode *backing = ADD(above, "backingStore", "type", "file");

	ADD(backing, "format", "type", format);
	ADD(backing, "source", "file", file);
	return backing;
}

/* overlays are qcow2 files, top first. The last is backed by that many layers, and the image. */
static void add_disk(xmlNode *devices, const char *name, const char *const *overlays, size_t layers)
{
	xmlNode *disk = ADD(devices, "disk", "type", "file", "device", "disk");
	xmlNode *layer = disk;

	/* When the host's disk is full, pausing keeps the guest's file system whole. */
	ADD(disk, "driver", "name", "qemu", "type", "qcow2", "discard", "unmap", "error_policy",
	    "enospace");
	ADD(disk, "source", "file", *overlays);
	ADD(disk, "target", "dev", name, "bus", "virtio");
	ADD(disk, "address", "type", "virtio-mmio");
	/* The whole chain is given, so that QEMU never follows a path stored in an image file. */
	while (*++overlays)
		layer = add_backing(layer, "qcow2", *overlays);
	while (layers-- > 0) {
		AUTO_FREE char *file = xasprintf(LAYOUT_IMAGE_LAYER, layers);

		layer = add_backing(layer, "qcow2", file);
	}
	add_text(add_backing(layer, "raw", LAYOUT_IMAGE), "backingStore", NULL);
}

static void add_devices(xmlNode *domain, const struct domain_spec *spec)
{
	xmlNode *devices = add_text(domain, "devices", NULL);
	xmlNode *fs = ADD(devices, "filesystem", "type", "mount");
	xmlNode *serial = ADD(devices, "serial", "type", "unix");
	size_t task_layers = spec->layers + spec->backing_files;

	add_text(devices, "emulator", spec->emulator);
	add_disk(devices, "vda", ARGV(LAYOUT_DISK),
		 spec->has_rescued_disk ? spec->layers : task_layers);
	if (spec->has_rescued_disk)
		add_disk(devices, "vdb", ARGV(LAYOUT_RESCUED_OVERLAY, LAYOUT_RESCUED_DISK),
			 task_layers);
	ADD(fs, "driver", "type", "virtiofs", "queue", "1024");
	ADD(fs, "source", "socket", LAYOUT_FS_SOCKET);
	ADD(fs, "target", "dir", GUEST_FS_TAG);
	ADD(fs, "address", "type", "virtio-mmio");
	ADD(serial, "source", "mode", "connect", "path", (LAYOUT_CONSOLE_SOCKET));
	ADD(devices, "controller", "type", "usb", "model", "none");
	/* The balloon is never inflated. It only lets the guest report free pages to the host. */
	ADD(ADD(devices, "memballoon", "model", "virtio", "freePageReporting", "on"), "address",
	    "type", "virtio-mmio");
}

/* What libvirt has no element for. */
static void add_qemu_arguments(xmlNode *domain, xmlNs *qemu)
{
	/* On KVM, microvm has no real-time clock by default, and the kernel waits 1 s for it. */
	const char *const *args =
		ARGV("-machine", "rtc=on", "-global", "virtio-mmio.force-legacy=false", "-chardev",
		     ("socket,id=vsock,path=" LAYOUT_VSOCK_SOCKET), "-device",
		     "vhost-user-vsock-device,chardev=vsock");
	xmlNode *line = xmlNewChild(domain, qemu, BAD_CAST "commandline", NULL);

	for (; *args; args++)
		ADD(line, "arg", "value", *args);
}

/* libvirt then asks for the CPU's flags at once, not with a round trip for each of some 350. */
static void shorten_cpu_query(xmlNode *domain, xmlNs *qemu)
{
	ADD(xmlNewChild(domain, qemu, BAD_CAST "capabilities", NULL), "del", "capability",
	    "cpu-unavailable-features");
}

static char *to_text(xmlDoc *doc)
{
	AUTO(xmlBufferFree_ptr) xmlBuffer *text = xmlBufferCreate();

	xmlNodeDump(text, doc, xmlDocGetRootElement(doc), 0, 1);
	return xstrdup((const char *)xmlBufferContent(text));
}

char *xml_describe(const struct domain_spec *spec)
{
	AUTO(xmlFreeDoc_ptr) xmlDoc *doc = xmlNewDoc(BAD_CAST "1.0");
	xmlNode *domain = xmlNewDocNode(doc, NULL, BAD_CAST "domain", NULL);
	xmlNs *qemu = xmlNewNs(domain, BAD_CAST QEMU_NAMESPACE, BAD_CAST "qemu");

	xmlDocSetRootElement(doc, SET(domain, "type", spec->kvm ? "kvm" : "qemu"));
	add_text(domain, "name", LAYOUT_DOMAIN_NAME);
	add_processor(domain, spec);
	add_memory(domain, spec);
	add_boot(domain, spec);
	add_features(domain, spec);
	add_devices(domain, spec);
	add_qemu_arguments(domain, qemu);
	shorten_cpu_query(domain, qemu);
	return to_text(doc);
}

char *xml_describe_snapshot(const char *overlay)
{
	AUTO(xmlFreeDoc_ptr) xmlDoc *doc = xmlNewDoc(BAD_CAST "1.0");
	xmlNode *snapshot = xmlNewDocNode(doc, NULL, BAD_CAST "domainsnapshot", NULL);
	xmlNode *disk = ADD(add_text(snapshot, "disks", NULL), "disk", "name", "vda", "snapshot",
			    "external");

	xmlDocSetRootElement(doc, snapshot);
	ADD(disk, "driver", "type", "qcow2");
	ADD(disk, "source", "file", overlay);
	return to_text(doc);
}
