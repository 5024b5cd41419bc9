#include "images/import/tar.h"

#include "common/base/alloc.h"
#include "common/base/str.h"

struct input {
	struct span left;
	char chunk[TAR_CHUNK_BYTES];
};

static la_int64_t skip(struct archive *tar, void *context, la_int64_t wanted)
{
	struct input *input = context;
	uint64_t len = MIN((uint64_t)wanted, input->left.len);

	(void)tar;
	input->left.offset += len;
	input->left.len -= len;
	return (la_int64_t)len;
}

static la_ssize_t supply(struct archive *tar, void *context, const void **data)
{
	struct input *input = context;
	ssize_t len = pread(input->left.fd, input->chunk, MIN(TAR_CHUNK_BYTES, input->left.len),
			    (off_t)input->left.offset);

	if (len < 0) {
		archive_set_error(tar, errno, "%s", strerror(errno));
		return -1;
	}
	*data = input->chunk;
	return skip(tar, input, len);
}

static int release(struct archive *tar, void *input)
{
	(void)tar;
	free(input);
	return ARCHIVE_OK;
}

static int fail(struct archive *tar, struct err *err)
{
	return err_set(err, "the archive is damaged: %s",
		       archive_error_string(tar) ?: "it ends early");
}

static struct archive *open_as(int (*support_format)(struct archive *), struct span span,
			       struct err *err)
{
	AUTO(archive_free_ptr) struct archive *tar = archive_read_new();
	struct input *input;

	if (!tar) {
		err_set(err, "out of memory");
		return NULL;
	}
	/* Not all filters: for the others, libarchive starts programs. */
	archive_read_support_filter_bzip2(tar);
	archive_read_support_filter_gzip(tar);
	archive_read_support_filter_lz4(tar);
	archive_read_support_filter_lzip(tar);
	archive_read_support_filter_lzma(tar);
	archive_read_support_filter_xz(tar);
	archive_read_support_filter_zstd(tar);
	archive_read_support_format_empty(tar);
	support_format(tar);
	input = xcalloc(1, sizeof(*input));
	input->left = span;
	if (archive_read_open2(tar, input, NULL, supply, skip, release) != ARCHIVE_OK) {
		fail(tar, err);
		return NULL;
	}
	return take_ptr(&tar);
}

struct archive *tar_open(struct span span, struct err *err)
{
	return open_as(archive_read_support_format_tar, span, err);
}

struct archive *tar_open_raw(struct span span, struct err *err)
{
	return open_as(archive_read_support_format_raw, span, err);
}

int tar_next(struct archive *tar, struct archive_entry **entry, struct err *err)
{
	int status = archive_read_next_header(tar, entry);

	if (status == ARCHIVE_EOF)
		return 0;
	/* In the C locale, a name that is not ASCII draws a warning, and keeps its bytes. */
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return fail(tar, err);
	if (!archive_entry_pathname(*entry) || archive_entry_size(*entry) < 0)
		return err_set(err, "the archive is damaged: an entry has no name or no size");
	return 1;
}

ssize_t tar_read(struct archive *tar, void *data, size_t len, struct err *err)
{
	la_ssize_t got = archive_read_data(tar, data, len);

	return got < 0 ? fail(tar, err) : got;
}

const char *tar_plain_name(const char *name)
{
	while (name[0] == '/' || str_after(name, "./"))
		name++;
	return name;
}
