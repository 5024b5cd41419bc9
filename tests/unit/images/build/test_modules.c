#include "tests/unit/support/test.h"

#include <archive.h>
#include <archive_entry.h>

#include "common/base/buf.h"
#include "images/build/initramfs.h"
#include "images/modules/modules.h"

static const char dep[] = "k/virtio_blk_extra.ko:\n"
			  "k/virtio_blk.ko: k/virtio.ko k/ring.ko\n"
			  "k/fs/virtio-fs.ko: k/fs/fuse.ko k/virtio.ko k/ring.ko\n"
			  "k/virtio.ko: k/ring.ko\n"
			  "k/fs/fuse.ko:\n"
			  "k/packed.ko.xz:\n"
			  "k/ring.ko:\n";
static const char builtin[] = "k/virtio_mmio.ko\n";

static void an_alias_names_its_modules(void **state)
{
	AUTO(strv_free) struct strv names = { 0 };

	(void)state;
	modules_find_aliases("# x\nalias major-7-* loop\nalias major-70-* b\nalias major-7-0 c\n",
			     "major-7-0", &names);
	assert_int_equal(names.len, 2);
	assert_string_equal(names.items[0], "loop");
	assert_string_equal(names.items[1], "c");
}

static void needs_come_first_and_once(void **state)
{
	const char *const *expected = ARGV("k/ring.ko", "k/virtio.ko", "k/virtio_blk.ko",
					   "k/fs/fuse.ko", "k/fs/virtio-fs.ko");
	AUTO(strv_free) struct strv paths = { 0 };

	(void)state;
	assert_ok(modules_order(dep, builtin,
				ARGV("virtio_mmio", "virtio_blk", "virtio_fs", "ring"), &paths,
				&test_err));
	assert_int_equal(paths.len, 5);
	for (size_t i = 0; i < paths.len; i++)
		assert_string_equal(paths.items[i], expected[i]);
	assert_fails(modules_order(dep, builtin, ARGV("virt"), &paths, &test_err),
		     "no module virt");
}

static void list_archive(const char *path, struct buf *out)
{
	struct archive *cpio = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_format_cpio(cpio);
	assert_int_equal(archive_read_open_filename(cpio, path, 512), ARCHIVE_OK);
	while (archive_read_next_header(cpio, &entry) == ARCHIVE_OK) {
		char content[16] = "";

		assert_int_equal(archive_format(cpio), ARCHIVE_FORMAT_CPIO_SVR4_NOCRC);
		assert_true(archive_read_data(cpio, content, sizeof(content) - 1) >= 0);
		buf_printf(out, "%s %o %d:%d [%s]\n", archive_entry_pathname(entry),
			   archive_entry_mode(entry), (int)archive_entry_rdevmajor(entry),
			   (int)archive_entry_rdevminor(entry), content);
	}
	archive_read_free(cpio);
}

static void the_initramfs_has_a_console_and_numbered_modules(void **state)
{
	AUTO(buf_free) struct buf listing = { 0 };

	(void)state;
	test_write("m/modules.dep", dep);
	test_write("m/modules.builtin", builtin);
	test_write("m/k/ring.ko", "ring");
	test_write("m/k/virtio.ko", "core");
	assert_ok(initramfs_write("m", ARGV("virtio"), "initramfs", &test_err));
	list_archive("initramfs", &listing);
	assert_string_equal(buf_str(&listing), "dev 40755 0:0 []\n"
					       "dev/console 20600 5:1 []\n"
					       "modules 40755 0:0 []\n"
					       "modules/00-ring.ko 100644 0:0 [ring]\n"
					       "modules/01-virtio.ko 100644 0:0 [core]\n");
	assert_fails(initramfs_write("m", ARGV("packed"), "initramfs", &test_err), "is compressed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_alias_names_its_modules),
		cmocka_unit_test(needs_come_first_and_once),
		scratch_test(the_initramfs_has_a_console_and_numbered_modules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
