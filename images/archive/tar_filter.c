#include "images/archive/tar_filter.h"

#include <archive.h>
#include <archive_entry.h>
#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/wire/guest.h"

#define CHUNK_BYTES 65536

DEFINE_AUTO(struct archive_entry, archive_entry_free)

struct tar_filter {
	const struct tar_source *source;
	long long max_bytes;
	struct archive *reader;
	struct archive *writer;
	long long bytes_in;
	long long bytes_out;
	bool input_ended;
	bool input_failed; /* then err says why */
	struct err *err;
};

static void tar_filter_free(struct tar_filter *filter)
{
	archive_read_free(filter->reader);
	archive_write_free(filter->writer);
}

static int check_size(const struct tar_filter *filter, long long bytes)
{
	if (bytes > filter->max_bytes)
		return err_set(filter->err, "the archive would exceed the limit of %lld bytes",
			       filter->max_bytes);
	return 0;
}

static ssize_t read_chunk(struct tar_filter *filter, const void **data)
{
	ssize_t len;

	if (filter->input_ended)
		return 0;
	len = filter->source->next(filter->source->context, data, filter->err);
	if (len < 0)
		return -1;
	filter->input_ended = len == 0;
	filter->bytes_in += len;
	return check_size(filter, filter->bytes_in) < 0 ? -1 : len;
}

static la_ssize_t on_read(struct archive *reader, void *context, const void **data)
{
	struct tar_filter *filter = context;
	ssize_t len = filter->input_failed ? -1 : read_chunk(filter, data);

	(void)reader;
	filter->input_failed = len < 0;
	return len;
}

static int fail_reading(const struct tar_filter *filter)
{
	const char *reason = archive_error_string(filter->reader);

	if (filter->input_failed)
		return -1;
	return err_set(filter->err, "%s sent a damaged archive: %s", filter->source->sender,
		       reason ? reason : "it ends early");
}

static int fail_writing(const struct tar_filter *filter)
{
	int code = archive_errno(filter->writer);

	errno = code > 0 ? code : EINVAL;
	err_sys(filter->err, "cannot write the archive");
	if (code == ENOSPC || code == EDQUOT)
		err_hint(filter->err,
			 "The host's disk is full: free some space, or write to another.");
	return -1;
}

/* With the top "./", "./a" becomes "agent/a". Returns NULL for a name not plainly below top. */
static char *new_name(const char *top, const char *name)
{
	const char *rest = name ? str_after(name, top) : NULL;

	if (!rest || strstr(name, "/../") || str_ends_with(name, "/.."))
		return NULL;
	return xasprintf(GUEST_USER "/%s", rest);
}

/*
 * Copies the safe fields of from into the blank entry to. Returns false if the entry is left out.
 */
static bool sanitize_entry(const char *top, struct archive_entry *from, struct archive_entry *to)
{
	AUTO_FREE char *name = new_name(top, archive_entry_pathname(from));
	AUTO_FREE char *link_target = new_name(top, archive_entry_hardlink(from));
	mode_t type = archive_entry_filetype(from);

	if (!name)
		return false;
	archive_entry_copy_pathname(to, name);
	archive_entry_set_perm(to, archive_entry_perm(from) & ACCESSPERMS);
	archive_entry_set_mtime(to, archive_entry_mtime(from), 0);
	if (archive_entry_hardlink(from)) {
		archive_entry_copy_hardlink(to, link_target);
		return link_target != NULL;
	}
	archive_entry_set_filetype(to, type);
	if (type == AE_IFREG)
		archive_entry_set_size(to, archive_entry_size(from));
	if (type == AE_IFLNK)
		archive_entry_copy_symlink(to, archive_entry_symlink(from));
	return type == AE_IFREG || type == AE_IFDIR || type == AE_IFLNK;
}

static int copy_entry(struct tar_filter *filter, struct archive_entry *entry)
{
	char data[CHUNK_BYTES];
	la_int64_t size = archive_entry_size(entry);
	la_ssize_t len;

	/* Counted apart from the input, where a sparse file takes no room. */
	if (check_size(filter, size) < 0 || check_size(filter, filter->bytes_out += size) < 0)
		return -1;
	if (archive_write_header(filter->writer, entry) < ARCHIVE_WARN)
		return fail_writing(filter);
	while ((len = archive_read_data(filter->reader, data, sizeof(data))) > 0)
		if (archive_write_data(filter->writer, data, len) < 0)
			return fail_writing(filter);
	return len < 0 ? fail_reading(filter) : 0;
}

static int copy_entries(struct tar_filter *filter)
{
	for (;;) {
		AUTO(archive_entry_free_ptr) struct archive_entry *clean = archive_entry_new();
		struct archive_entry *entry;
		int status = archive_read_next_header(filter->reader, &entry);

		if (status == ARCHIVE_EOF)
			return filter->input_failed ? -1 : 0;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return fail_reading(filter);
		if (!clean)
			return err_set(filter->err, "out of memory");
		if (sanitize_entry(filter->source->top, entry, clean) &&
		    copy_entry(filter, clean) < 0)
			return -1;
	}
}

int tar_filter_copy_from(const struct tar_source *source, int out, long long max_bytes,
			 struct err *err)
{
	AUTO(tar_filter_free)
	struct tar_filter filter = {
		.source = source,
		.max_bytes = max_bytes,
		.reader = archive_read_new(),
		.writer = archive_write_new(),
		.err = err,
	};
	const void *unused;
	ssize_t padding;

	if (!filter.reader || !filter.writer)
		return err_set(err, "out of memory");
	archive_read_support_format_tar(filter.reader);
	/* GNU's format takes names of any length, as bytes in no particular encoding. */
	archive_write_set_format_gnutar(filter.writer);
	if (archive_read_open(filter.reader, &filter, NULL, on_read, NULL) != ARCHIVE_OK)
		return fail_reading(&filter);
	if (archive_write_open_fd(filter.writer, out) != ARCHIVE_OK)
		return fail_writing(&filter);
	if (copy_entries(&filter) < 0)
		return -1;
	while ((padding = read_chunk(&filter, &unused)) > 0)
		continue;
	if (padding < 0)
		return -1;
	return archive_write_close(filter.writer) == ARCHIVE_OK ? 0 : fail_writing(&filter);
}

struct pipe_source {
	int in;
	const struct tar_filter_limits *limits;
	bool started;
	char chunk[CHUNK_BYTES];
};

static ssize_t read_pipe(void *context, const void **data, struct err *err)
{
	struct pipe_source *from = context;
	int timeout_ms = from->started ? from->limits->silence_ms : from->limits->start_ms;
	ssize_t len;

	if (clock_wait_fd(from->in, POLLIN, clock_deadline(timeout_ms)) < 0)
		return err_set(err, "libguestfs %s %d s",
			       from->started ? "sent nothing for" : "did not start within",
			       timeout_ms / 1000);
	len = TEMP_FAILURE_RETRY(read(from->in, from->chunk, sizeof(from->chunk)));
	from->started = true;
	*data = from->chunk;
	return len < 0 ? err_sys(err, "cannot read from libguestfs") : len;
}

int tar_filter_copy(int in, int out, const struct tar_filter_limits *limits, struct err *err)
{
	struct pipe_source from = { .in = in, .limits = limits };
	const struct tar_source source = { "libguestfs", "./", read_pipe, &from };

	return tar_filter_copy_from(&source, out, limits->max_bytes, err);
}
