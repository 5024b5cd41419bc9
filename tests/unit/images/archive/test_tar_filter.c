#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "common/base/buf.h"
#include "images/archive/tar_filter.h"
#include "tests/unit/support/test.h"

static const struct tar_filter_limits limits = { .start_ms = 1,
						 .silence_ms = 1,
						 .max_bytes = 1 << 20 };

struct member {
	const char *name;
	mode_t mode;
	const char *twin; /* for a hard link */
};

static const struct member members[] = {
	{ "./", AE_IFDIR | 01755, NULL },
	{ "./set-uid", AE_IFREG | 06755, NULL },
	{ "./caf\xe9..", AE_IFREG | 0600, NULL },
	{ "./symlink", AE_IFLNK | 0777, NULL },
	{ "./twin", AE_IFREG | 0755, "./set-uid" },
	{ "./stray-twin", AE_IFREG | 0644, "/outside" },
	{ "./device", AE_IFCHR | 0666, NULL },
	{ "./fifo", AE_IFIFO | 0666, NULL },
	{ "/absolute", AE_IFREG | 0644, NULL },
	{ "../above", AE_IFREG | 0644, NULL },
	{ "./a/../../above", AE_IFREG | 0644, NULL },
	{ "./..", AE_IFDIR | 0755, NULL },
};

static int make_input(void)
{
	struct archive *writer = archive_write_new();
	int fd = memfd_create("input", MFD_CLOEXEC);

	archive_write_set_format_gnutar(writer);
	assert_ok(archive_write_open_fd(writer, fd));
	for (size_t i = 0; i < ARRAY_LEN(members); i++) {
		struct archive_entry *entry = archive_entry_new();

		archive_entry_copy_pathname(entry, members[i].name);
		archive_entry_set_mode(entry, members[i].mode);
		archive_entry_set_size(entry, 4);
		if (members[i].twin)
			archive_entry_copy_hardlink(entry, members[i].twin);
		if (S_ISLNK(members[i].mode))
			archive_entry_copy_symlink(entry, "/target");
		assert_ok(archive_write_header(writer, entry));
		assert_ok(archive_write_data(writer, "data", 4));
		archive_entry_free(entry);
	}
	archive_write_free(writer);
	assert_ok(lseek(fd, 0, SEEK_SET));
	return fd;
}

/* A line for each member: its name, permissions, and content or target. */
static char *describe(int fd)
{
	struct archive *reader = archive_read_new();
	struct archive_entry *entry;
	struct buf text = { 0 };

	assert_ok(lseek(fd, 0, SEEK_SET));
	archive_read_support_format_tar(reader);
	assert_ok(archive_read_open_fd(reader, fd, 512));
	while (archive_read_next_header(reader, &entry) == ARCHIVE_OK) {
		const char *target = archive_entry_symlink(entry);
		char data[8] = "";

		if (!target)
			target = archive_entry_hardlink(entry);
		assert_ok(archive_read_data(reader, data, sizeof(data) - 1));
		buf_printf(&text, "%s %o %s\n", archive_entry_pathname(entry),
			   archive_entry_perm(entry), target ? target : data);
	}
	archive_read_free(reader);
	return buf_take(&text);
}

static void keeps_only_what_is_fit_to_unpack(void **state)
{
	AUTO_FD int in = make_input();
	AUTO_FD int out = memfd_create("output", MFD_CLOEXEC);
	AUTO_FREE char *text = NULL;

	(void)state;
	assert_ok(tar_filter_copy(in, out, &limits, &test_err));
	text = describe(out);
	assert_string_equal(text, "agent/ 755 \n"
				  "agent/set-uid 755 data\n"
				  "agent/caf\xe9.. 600 data\n"
				  "agent/symlink 777 /target\n"
				  "agent/twin 755 agent/set-uid\n");
}

static void names_a_full_disk(void **state)
{
	AUTO_FD int in = make_input();
	AUTO_FD int out = open("/dev/full", O_WRONLY | O_CLOEXEC);

	(void)state;
	assert_fails(tar_filter_copy(in, out, &limits, &test_err), "disk is full");
}

static void refuses_a_cut_or_oversized_archive(void **state)
{
	AUTO_FD int in = make_input();
	AUTO_FD int out = memfd_create("output", MFD_CLOEXEC);
	struct tar_filter_limits small = limits;

	(void)state;
	small.max_bytes = 1000;
	assert_fails(tar_filter_copy(in, out, &small, &test_err), "limit of 1000 bytes");
	assert_ok(ftruncate(in, 1026));
	assert_ok(lseek(in, 0, SEEK_SET));
	assert_fails(tar_filter_copy(in, out, &limits, &test_err), "damaged archive");
}

static void gives_up_on_silence(void **state)
{
	AUTO_FD int out = memfd_create("output", MFD_CLOEXEC);
	int ends[2];

	(void)state;
	assert_ok(pipe2(ends, O_CLOEXEC));
	assert_fails(tar_filter_copy(ends[0], out, &limits, &test_err), "did not start within");
	assert_ok(write(ends[1], ".", 1));
	assert_fails(tar_filter_copy(ends[0], out, &limits, &test_err), "sent nothing for");
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keeps_only_what_is_fit_to_unpack),
		cmocka_unit_test(names_a_full_disk),
		cmocka_unit_test(refuses_a_cut_or_oversized_archive),
		cmocka_unit_test(gives_up_on_silence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
