#include "images/archive/memory_archive.h"

#include <archive_entry.h>
#include <sys/stat.h>

#include "common/base/cleanup.h"

DEFINE_AUTO(struct archive_entry, archive_entry_free)

static la_ssize_t append(struct archive *writer, void *out, const void *data, size_t len)
{
	(void)writer;
	buf_append(out, data, len);
	return (la_ssize_t)len;
}

static int failure(const struct memory_archive *archive, struct err *err)
{
	return err_set(err, "cannot write an archive: %s", archive_error_string(archive->writer));
}

int memory_archive_begin(struct memory_archive *archive, int format, struct buf *out,
			 struct err *err)
{
	archive->writer = archive_write_new();
	if (archive_write_set_format(archive->writer, format) != ARCHIVE_OK ||
	    archive_write_open(archive->writer, out, NULL, append, NULL) != ARCHIVE_OK)
		return failure(archive, err);
	return 0;
}

int memory_archive_add(struct memory_archive *archive, const char *path, mode_t mode, dev_t device,
		       const struct buf *content, struct err *err)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();
	size_t len = S_ISREG(mode) ? content->len : 0;

	archive_entry_set_pathname(entry, path + 1);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_rdev(entry, device);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)len);
	if (S_ISLNK(mode))
		archive_entry_set_symlink(entry, buf_str(content));
	if (archive_write_header(archive->writer, entry) != ARCHIVE_OK ||
	    (len > 0 && archive_write_data(archive->writer, content->data, len) != (la_ssize_t)len))
		return failure(archive, err);
	return 0;
}

int memory_archive_finish(struct memory_archive *archive, struct err *err)
{
	return archive_write_close(archive->writer) == ARCHIVE_OK ? 0 : failure(archive, err);
}

void memory_archive_free(struct memory_archive *archive)
{
	archive_write_free(take_ptr(&archive->writer));
}
