#include "images/import/format.h"
#include "tests/unit/images/import/archives.h"
#include "tests/unit/support/test.h"

static int detect(struct span file)
{
	enum format format;

	return format_detect(file, &format, &test_err) < 0 ? -1 : (int)format;
}

static int detect_qcow2_with(size_t at, char value)
{
	char header[512] = "QFI\xfb\0\0\0\3";

	header[at] = value;
	return detect(span_of(header, sizeof(header)));
}

static void a_qcow2_must_stand_alone(void **state)
{
	(void)state;
	assert_int_equal(detect_qcow2_with(7, 2), FORMAT_QCOW2);
	assert_int_equal(detect_qcow2_with(79, 8 /* zstd */), FORMAT_QCOW2);
	assert_fails(detect_qcow2_with(7, 1), "version 1");
	assert_fails(detect_qcow2_with(14, 1), "backing file");
	assert_fails(detect_qcow2_with(35, 2), "encrypted");
	assert_fails(detect_qcow2_with(79, 4), "data file");
	assert_fails(detect(span_of("QFI\xfb", 4)), "ends early");
}

static void archives_are_told_by_their_members(void **state)
{
	(void)state;
	assert_int_equal(detect(archive_of(ARGV("./", "./etc/"))), FORMAT_TARBALL);
	assert_int_equal(detect(archive_of(ARGV("manifest.json=", "usr/x="))), FORMAT_TARBALL);
	assert_int_equal(detect(archive_of(ARGV("1.tar=", "manifest.json="))), FORMAT_CONTAINER);
	assert_int_equal(detect(archive_of(ARGV("./oci-layout="))), FORMAT_CONTAINER);
}

static void other_files_are_refused(void **state)
{
	char disk[4096] = { [1080] = 0x53, [1081] = (char)0xef };

	(void)state;
	assert_fails(detect(span_of("", 0)), "it is empty");
	assert_fails(detect(span_of("<html>Not found", 15)), "it is not a qcow2 image");
	assert_fails(detect(span_of("KDMV\1\1\1\1", 8)), "convert -f vmdk");
	assert_fails(detect(span_of(disk, sizeof(disk))), "convert -f raw");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_qcow2_must_stand_alone),
		cmocka_unit_test(archives_are_told_by_their_members),
		cmocka_unit_test(other_files_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
