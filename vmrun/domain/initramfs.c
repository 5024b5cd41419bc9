#include "vmrun/domain/initramfs.h"

#include <archive.h>
#include <archive_entry.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"

#define PART_MAX (32 * MIB)

DEFINE_AUTO(struct archive, archive_write_free)
DEFINE_AUTO(struct archive_entry, archive_entry_free)

static la_ssize_t append(struct archive *cpio, void *out, const void *data, size_t len)
{
	(void)cpio;
	buf_append(out, data, len);
	return (la_ssize_t)len;
}

static int append_init(struct buf *out, const struct buf *program, struct err *err)
{
	AUTO(archive_write_free_ptr) struct archive *cpio = archive_write_new();
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, "init");
	archive_entry_set_mode(entry, AE_IFREG | 0755);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)program->len);
	if (archive_write_set_format_cpio_newc(cpio) != ARCHIVE_OK ||
	    archive_write_open(cpio, out, NULL, append, NULL) != ARCHIVE_OK ||
	    archive_write_header(cpio, entry) != ARCHIVE_OK ||
	    archive_write_data(cpio, program->data, program->len) < 0 ||
	    archive_write_close(cpio) != ARCHIVE_OK)
		return err_set(err, "cannot pack the guest program: %s",
			       archive_error_string(cpio));
	return 0;
}

int initramfs_join(const char *path, const char *modules, const char *init, struct err *err)
{
	AUTO(buf_free) struct buf archives = { 0 };
	AUTO(buf_free) struct buf program = { 0 };

	/* The kernel unpacks one archive after another. */
	if (file_read(modules, PART_MAX, &archives, err) < 0 ||
	    file_read(init, PART_MAX, &program, err) < 0 ||
	    append_init(&archives, &program, err) < 0)
		return -1;
	return file_write(path, archives.data, archives.len, 0400, err);
}
