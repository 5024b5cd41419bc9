#include "images/import/format.h"

#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "images/import/limits.h"

#define HEAD_BYTES 2048
#define QCOW2_MAGIC "QFI\xfb"
#define QCOW2_EXTERNAL_DATA (1 << 2)

/* As on disk: big-endian. Version 2 ends before the features. */
struct qcow2_header {
	char magic[4];
	uint32_t version;
	uint64_t backing_name_at;
	uint32_t backing_name_len;
	uint32_t cluster_bits;
	uint64_t disk_bytes;
	uint32_t encryption;
	char tables[36];
	uint64_t incompatible_features;
};

static const struct {
	size_t at;
	const char *magic;
	const char *qemu_name;
} other_disks[] = {
	{ 0, "KDMV", "vmdk" },       { 0, "vhdxfile", "vhdx" },
	{ 0, "conectix", "vpc" },    { 64, "\x7f\x10\xda\xbe", "vdi" },
	{ 510, "\x55\xaa", "raw" },  /* a partition table */
	{ 1080, "\x53\xef", "raw" }, /* ext4 */
};

static bool has_magic(struct cursor head, size_t at, const char *magic)
{
	struct cursor part;

	return cursor_bytes(&head, at, &part) && cursor_bytes(&head, strlen(magic), &part) &&
	       memcmp(part.at, magic, part.left) == 0;
}

/* QEMU would open whichever of the host's files the header names. */
static int check_qcow2(struct cursor head, struct err *err)
{
	struct qcow2_header header;
	uint32_t version;

	if (!cursor_copy(&head, &header, sizeof(header)))
		return err_set(err, "the qcow2 image is damaged: it ends early");
	version = be32toh(header.version);
	if (version != 2 && version != 3)
		return err_set(err, "it is a qcow image of version %u, not 2 or 3", version);
	if (header.encryption)
		return err_set(err, "the qcow2 image is encrypted");
	if (header.backing_name_at)
		err_set(err, "the qcow2 image has a backing file");
	else if (version == 3 && be64toh(header.incompatible_features) & QCOW2_EXTERNAL_DATA)
		err_set(err, "the qcow2 image has an external data file");
	else
		return 0;
	return err_hint(err, "See which with `qemu-img info`. If you trust it, join the two: "
			     "qemu-img convert -f qcow2 -O qcow2 FILE NEW");
}

static int refuse(struct cursor head, struct err *err)
{
	for (size_t i = 0; i < ARRAY_LEN(other_disks); i++) {
		const char *name = other_disks[i].qemu_name;

		if (has_magic(head, other_disks[i].at, other_disks[i].magic)) {
			err_set(err, "it is a %s disk image", name);
			return err_hint(err, "Convert it: qemu-img convert -f %s -O qcow2 FILE NEW",
					name);
		}
	}
	return err_set(err, "it is not a qcow2 image, a root tarball or a container archive");
}

static bool is_system_path(const char *name)
{
	return str_after(name, "bin/") || str_after(name, "etc/") || str_after(name, "usr/");
}

/* A root may well have a /manifest.json, but a container archive has no /usr. */
static int classify_tar(struct archive *tar, enum format *out, struct err *err)
{
	bool has_manifest = false;
	struct archive_entry *entry;
	uint64_t bytes = 0;

	*out = FORMAT_TARBALL;
	for (size_t count = 0; count <= IMPORT_BLOBS_MAX && bytes <= IMPORT_BYTES_MAX; count++) {
		int found = tar_next(tar, &entry, err);
		const char *name;

		if (found < 0)
			return -1;
		if (found == 0)
			break;
		name = tar_plain_name(archive_entry_pathname(entry));
		if (is_system_path(name))
			return 0;
		has_manifest |= str_eq(name, "manifest.json") || str_eq(name, "oci-layout") ||
				str_after(name, "blobs/sha256/");
		bytes += archive_entry_size(entry);
	}
	if (has_manifest)
		*out = FORMAT_CONTAINER;
	return 0;
}

int format_detect(struct span file, enum format *out, struct err *err)
{
	AUTO(archive_free_ptr) struct archive *raw = tar_open_raw(file, err);
	AUTO(archive_free_ptr) struct archive *tar = NULL;
	struct archive_entry *entry;
	char head[HEAD_BYTES];
	int found = raw ? tar_next(raw, &entry, err) : -1;
	ssize_t len = found > 0 ? tar_read(raw, head, sizeof(head), err) : found;

	if (len <= 0)
		return len < 0 ? -1 : err_set(err, "it is empty");
	if (has_magic(cursor_over(head, len), 0, QCOW2_MAGIC)) {
		*out = FORMAT_QCOW2;
		if (archive_filter_code(raw, 0) == ARCHIVE_FILTER_NONE)
			return check_qcow2(cursor_over(head, len), err);
		err_set(err, "it is a qcow2 image inside %s", archive_filter_name(raw, 0));
		return err_hint(err, "Decompress it first.");
	}
	tar = tar_open(file, err);
	/* A bare file system starts with zeros, as an empty tar archive does. */
	if (!tar || head[0] == '\0')
		return refuse(cursor_over(head, len), err);
	return classify_tar(tar, out, err);
}
