#include "images/archive/memory_archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "common/base/cleanup.h"

DEFINE_AUTO(struct archive_entry, archive_entry_free)

static la_ssize_t append(struct archive *writer, void *out, const void *data, size_t len)
{
	(void)writer;
	buf_append(out, data, len);
	return (la_ssize_t)len;
}

static int failure(const struct cpio *cpio, struct err *err)
{
	return err_set(err, "cannot pack the initramfs: %s", archive_error_string(cpio->writer));
}

int cpio_begin(struct cpio *cpio, struct buf *out, struct err *err)
{
	cpio->writer = archive_write_new();
	if (archive_write_set_format_cpio_newc(cpio->writer) != ARCHIVE_OK ||
	    archive_write_open(cpio->writer, out, NULL, append, NULL) != ARCHIVE_OK)
		return failure(cpio, err);
	return 0;
}

int cpio_add(struct cpio *cpio, const char *path, mode_t mode, dev_t device,
	     const struct buf *content, struct err *err)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();
	size_t len = content ? content->len : 0;

	archive_entry_set_pathname(entry, path + 1);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_rdev(entry, device);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)len);
	if (archive_write_header(cpio->writer, entry) != ARCHIVE_OK ||
	    (len > 0 && archive_write_data(cpio->writer, content->data, len) != (la_ssize_t)len))
		return failure(cpio, err);
	return 0;
}

int cpio_finish(struct cpio *cpio, struct err *err)
{
	return archive_write_close(cpio->writer) == ARCHIVE_OK ? 0 : failure(cpio, err);
}

void cpio_free(struct cpio *cpio)
{
	archive_write_free(take_ptr(&cpio->writer));
}
