#include "images/disk/tar_filter.h"

#include <archive.h>
#include <archive_entry.h>
#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/wire/guest.h"

#define CHUNK_BYTES 65536

struct sieve {
	int in;
	const struct sieve_limits *limits;
	struct archive *reader;
	struct archive *writer;
	long long bytes_in;
	long long bytes_out;
	bool input_failed; /* then err says why */
	struct err *err;
	char chunk[CHUNK_BYTES];
};

static void sieve_free(struct sieve *sieve)
{
	archive_read_free(sieve->reader);
	archive_write_free(sieve->writer);
}

static int check_size(const struct sieve *sieve, long long bytes)
{
	if (bytes > sieve->limits->max_bytes)
		return err_set(sieve->err, "the archive would exceed the limit of %lld bytes",
			       sieve->limits->max_bytes);
	return 0;
}

static ssize_t read_chunk(struct sieve *sieve)
{
	bool started = sieve->bytes_in > 0;
	int timeout_ms = started ? sieve->limits->silence_ms : sieve->limits->start_ms;
	ssize_t len;

	if (clock_wait_fd(sieve->in, POLLIN, clock_deadline(timeout_ms)) < 0)
		return err_set(sieve->err, "libguestfs %s %d s",
			       started ? "sent nothing for" : "did not start within",
			       timeout_ms / 1000);
	len = TEMP_FAILURE_RETRY(read(sieve->in, sieve->chunk, sizeof(sieve->chunk)));
	if (len < 0)
		return err_sys(sieve->err, "cannot read from libguestfs");
	sieve->bytes_in += len;
	return check_size(sieve, sieve->bytes_in) < 0 ? -1 : len;
}

static la_ssize_t supply(struct archive *reader, void *context, const void **data)
{
	struct sieve *sieve = context;
	ssize_t len = sieve->input_failed ? -1 : read_chunk(sieve);

	(void)reader;
	sieve->input_failed = len < 0;
	*data = sieve->chunk;
	return len;
}

static int fail_reading(const struct sieve *sieve)
{
	const char *reason = archive_error_string(sieve->reader);

	if (sieve->input_failed)
		return -1;
	return err_set(sieve->err, "libguestfs sent a damaged archive: %s",
		       reason ? reason : "it ends early");
}

static int fail_writing(const struct sieve *sieve)
{
	int code = archive_errno(sieve->writer);

	errno = code > 0 ? code : EINVAL;
	err_sys(sieve->err, "cannot write the archive");
	if (code == ENOSPC || code == EDQUOT)
		err_hint(sieve->err,
			 "The host's disk is full: free some space, or write to another.");
	return -1;
}

/* "./a" becomes "agent/a". Returns NULL for a name that is not plainly below "./". */
static char *new_name(const char *name)
{
	const char *rest = name ? str_after(name, "./") : NULL;

	if (!rest || strstr(name, "/../") || str_ends_with(name, "/.."))
		return NULL;
	return xasprintf(GUEST_USER "/%s", rest);
}

/* Fills a blank entry with what is worth keeping. Returns false if that is nothing. */
static bool rebuild(struct archive_entry *from, struct archive_entry *to)
{
	AUTO_FREE char *name = new_name(archive_entry_pathname(from));
	AUTO_FREE char *twin = new_name(archive_entry_hardlink(from));
	mode_t type = archive_entry_filetype(from);

	if (!name)
		return false;
	archive_entry_copy_pathname(to, name);
	archive_entry_set_perm(to, archive_entry_perm(from) & ACCESSPERMS);
	archive_entry_set_mtime(to, archive_entry_mtime(from), 0);
	if (archive_entry_hardlink(from)) {
		archive_entry_copy_hardlink(to, twin);
		return twin != NULL;
	}
	archive_entry_set_filetype(to, type);
	if (type == AE_IFREG)
		archive_entry_set_size(to, archive_entry_size(from));
	if (type == AE_IFLNK)
		archive_entry_copy_symlink(to, archive_entry_symlink(from));
	return type == AE_IFREG || type == AE_IFDIR || type == AE_IFLNK;
}

static int copy_entry(struct sieve *sieve, struct archive_entry *entry)
{
	char data[CHUNK_BYTES];
	la_int64_t size = archive_entry_size(entry);
	la_ssize_t len;

	/* Counted apart from the input, where a sparse file takes no room. */
	if (check_size(sieve, size) < 0 || check_size(sieve, sieve->bytes_out += size) < 0)
		return -1;
	if (archive_write_header(sieve->writer, entry) < ARCHIVE_WARN)
		return fail_writing(sieve);
	while ((len = archive_read_data(sieve->reader, data, sizeof(data))) > 0)
		if (archive_write_data(sieve->writer, data, len) < 0)
			return fail_writing(sieve);
	return len < 0 ? fail_reading(sieve) : 0;
}

static void entry_free(struct archive_entry **entry)
{
	archive_entry_free(*entry);
}

static int copy_entries(struct sieve *sieve)
{
	for (;;) {
		AUTO(entry_free) struct archive_entry *clean = archive_entry_new();
		struct archive_entry *entry;
		int status = archive_read_next_header(sieve->reader, &entry);

		if (status == ARCHIVE_EOF)
			return sieve->input_failed ? -1 : 0;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return fail_reading(sieve);
		if (!clean)
			return err_set(sieve->err, "out of memory");
		if (rebuild(entry, clean) && copy_entry(sieve, clean) < 0)
			return -1;
	}
}

int sieve_copy(int in, int out, const struct sieve_limits *limits, struct err *err)
{
	AUTO(sieve_free)
	struct sieve sieve = {
		.in = in,
		.limits = limits,
		.reader = archive_read_new(),
		.writer = archive_write_new(),
		.err = err,
	};
	ssize_t padding;

	if (!sieve.reader || !sieve.writer)
		return err_set(err, "out of memory");
	archive_read_support_format_tar(sieve.reader);
	/* GNU's format takes names of any length, as bytes in no particular encoding. */
	archive_write_set_format_gnutar(sieve.writer);
	if (archive_read_open(sieve.reader, &sieve, NULL, supply, NULL) != ARCHIVE_OK)
		return fail_reading(&sieve);
	if (archive_write_open_fd(sieve.writer, out) != ARCHIVE_OK)
		return fail_writing(&sieve);
	if (copy_entries(&sieve) < 0)
		return -1;
	while ((padding = read_chunk(&sieve)) > 0)
		continue;
	if (padding < 0)
		return -1;
	return archive_write_close(sieve.writer) == ARCHIVE_OK ? 0 : fail_writing(&sieve);
}
