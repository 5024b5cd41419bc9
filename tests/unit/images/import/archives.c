#include "tests/unit/images/import/archives.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/buf.h"
#include "common/os/file.h"
#include "tests/unit/support/test.h"

#define HEADER_NAME_AT 0
#define HEADER_TYPE_AT 156

struct span span_of(const void *data, size_t len)
{
	int fd = memfd_create("archive", MFD_CLOEXEC);

	assert_int_equal(fd_write_all(fd, data, len), 0);
	return (struct span){ .fd = fd, .len = len };
}

static void add_member(struct archive *writer, const char *member)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();
	const char *mark = member + strcspn(member, "=>&");
	AUTO_FREE char *name = xstrndup(member, mark - member);

	archive_entry_copy_pathname(entry, name);
	archive_entry_set_mode(entry, 04751 | (!*mark         ? AE_IFDIR
					       : *mark == '>' ? AE_IFLNK
							      : AE_IFREG));
	archive_entry_set_uid(entry, 33);
	archive_entry_copy_uname(entry, "someone");
	archive_entry_xattr_add_entry(entry, "security.capability", "\1\0\2", 3);
	archive_entry_set_size(entry, *mark == '=' ? (la_int64_t)strlen(mark + 1) : 0);
	if (*mark == '>')
		archive_entry_copy_symlink(entry, mark + 1);
	if (*mark == '&')
		archive_entry_copy_hardlink(entry, mark + 1);
	assert_true(archive_write_header(writer, entry) >= ARCHIVE_WARN);
	if (*mark == '=')
		archive_write_data(writer, mark + 1, strlen(mark + 1));
}

struct span archive_of(const char *const *members)
{
	AUTO(archive_free_ptr) struct archive *writer = archive_write_new();
	struct span span = span_of("", 0);

	archive_write_set_format_pax_restricted(writer);
	archive_write_open_fd(writer, span.fd);
	for (; *members; members++)
		add_member(writer, *members);
	archive_write_close(writer);
	span.len = lseek(span.fd, 0, SEEK_END);
	return span;
}

struct span archive_posing_as(int fd)
{
	AUTO(archive_free_ptr) struct archive *writer = archive_write_new();
	AUTO_FREE char *records = NULL;
	char data[16384];
	struct stat st;
	size_t len;

	assert_ok(fstat(fd, &st));
	records = xasprintf("x=35 SCHILY.dev=%020ju\n35 SCHILY.ino=%020ju\n", (uintmax_t)st.st_dev,
			    (uintmax_t)st.st_ino);
	archive_write_set_format_ustar(writer);
	archive_write_open_memory(writer, data, sizeof(data), &len);
	add_member(writer, records);
	add_member(writer, "a=1");
	archive_write_close(writer);
	/* The file "x" of type '0' becomes the pax header "0" of type 'x': the checksum stays. */
	data[HEADER_NAME_AT] = '0';
	data[HEADER_TYPE_AT] = 'x';
	return span_of(data, len);
}

char *archive_listing(struct span archive)
{
	AUTO(archive_free_ptr) struct archive *tar = tar_open(archive, &test_err);
	AUTO(buf_free) struct buf out = { 0 };
	struct archive_entry *entry;

	assert_non_null(tar);
	while (tar_next(tar, &entry, &test_err) > 0) {
		char content[64] = "";

		assert_ok(tar_read(tar, content, sizeof(content) - 1, &test_err));
		buf_printf(&out, "%s%s", out.len ? " " : "", archive_entry_pathname(entry));
		if (archive_entry_hardlink(entry))
			buf_printf(&out, "&%s", archive_entry_hardlink(entry));
		else if (archive_entry_symlink(entry))
			buf_printf(&out, ">%s", archive_entry_symlink(entry));
		else if (archive_entry_filetype(entry) == AE_IFREG)
			buf_printf(&out, "=%s", content);
	}
	return buf_take(&out);
}
