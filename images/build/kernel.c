#include "images/build/kernel.h"

#include <archive.h>
#include <asm/bootparam.h>
#include <elf.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"

#define KERNEL_MAX (256 * MIB)
#define SECTOR_BYTES 512
#define HEADER_MAGIC 0x53726448 /* "HdrS" */
#define FIRST_PROTOCOL_WITH_PAYLOAD 0x0208

DEFINE_AUTO(struct archive, archive_read_free)

/* The layout is that of the kernel's x86 boot protocol. */
static int find_payload(struct cursor bzimage, struct cursor *payload, struct err *err)
{
	struct cursor start = bzimage;
	struct cursor skipped;
	struct setup_header header;
	size_t setup_sectors;

	if (!cursor_bytes(&start, offsetof(struct boot_params, hdr), &skipped) ||
	    !cursor_copy(&start, &header, sizeof(header)) || header.header != HEADER_MAGIC)
		return err_set(err, "it is not a bzImage");
	if (header.version < FIRST_PROTOCOL_WITH_PAYLOAD)
		return err_set(err, "its boot protocol, %#x, is too old", header.version);
	setup_sectors = 1 + (header.setup_sects ? header.setup_sects : 4);
	if (!cursor_bytes(&bzimage, setup_sectors * SECTOR_BYTES + header.payload_offset,
			  &skipped) ||
	    !cursor_bytes(&bzimage, header.payload_length, payload) ||
	    payload->left < sizeof(uint32_t))
		return err_set(err, "it is cut short");
	return 0;
}

static int decompress(struct cursor packed, size_t len, struct buf *out, struct err *err)
{
	AUTO(archive_read_free_ptr) struct archive *reader = archive_read_new();
	struct archive_entry *entry;
	la_ssize_t got = -1;

	archive_read_support_filter_all(reader);
	archive_read_support_format_raw(reader);
	if (archive_read_open_memory(reader, packed.at, packed.left) == ARCHIVE_OK &&
	    archive_read_next_header(reader, &entry) == ARCHIVE_OK)
		got = archive_read_data(reader, buf_reserve(out, len), len);
	if (got < 0)
		return err_set(err, "cannot decompress it: %s",
			       archive_error_string(reader) ?: "the data is damaged");
	if ((size_t)got != len)
		return err_set(err, "it unpacks to %zd bytes instead of %zu", (ssize_t)got, len);
	buf_commit(out, len);
	return 0;
}

int kernel_unpack(struct cursor bzimage, struct buf *elf, struct err *err)
{
	static const char gzip_magic[] = { '\x1f', '\x8b' };
	size_t start = elf->len;
	struct cursor payload;
	uint32_t len;

	if (find_payload(bzimage, &payload, err) < 0)
		return -1;
	/* The unpacked length comes last. Only in gzip is it a part of the stream. */
	memcpy(&len, payload.at + payload.left - sizeof(len), sizeof(len));
	if (memcmp(payload.at, gzip_magic, sizeof(gzip_magic)) != 0)
		payload.left -= sizeof(len);
	if (len < SELFMAG || len > KERNEL_MAX)
		return err_set(err, "it claims to unpack to %u bytes", len);
	if (decompress(payload, len, elf, err) < 0)
		return -1;
	if (memcmp(elf->data + start, ELFMAG, SELFMAG) != 0)
		return err_set(err, "its payload is not an ELF file");
	return 0;
}

int kernel_extract(const char *bzimage_path, const char *elf_path, struct err *err)
{
	AUTO(buf_free) struct buf bzimage = { 0 };
	AUTO(buf_free) struct buf elf = { 0 };

	if (file_read(bzimage_path, KERNEL_MAX, &bzimage, err) < 0 ||
	    kernel_unpack(cursor_over(bzimage.data, bzimage.len), &elf, err) < 0)
		return err_wrap(err, "cannot unpack the kernel");
	return file_write(elf_path, elf.data, elf.len, 0644, err);
}
