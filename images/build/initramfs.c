#include "images/build/initramfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/sysmacros.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/build/modules.h"

#define MODULE_FILE_MAX (64 * MIB)
#define CONSOLE_DEVICE makedev(5, 1)

DEFINE_AUTO(struct archive, archive_write_free)
DEFINE_AUTO(struct archive_entry, archive_entry_free)

static int cpio_failure(struct archive *cpio, struct err *err)
{
	errno = archive_errno(cpio);
	return err_sys(err, "cannot write the initramfs");
}

/* path is absolute. content is NULL for anything but a regular file. */
static int add(struct archive *cpio, const char *path, mode_t mode, dev_t device,
	       const struct buf *content, struct err *err)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();
	size_t len = content ? content->len : 0;

	archive_entry_set_pathname(entry, path + 1);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_rdev(entry, device);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)len);
	if (archive_write_header(cpio, entry) != ARCHIVE_OK ||
	    (len > 0 && archive_write_data(cpio, content->data, len) != (la_ssize_t)len))
		return cpio_failure(cpio, err);
	return 0;
}

static int read_in(const char *dir, const char *name, struct buf *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return file_read(path, MODULE_FILE_MAX, out, err);
}

static int add_module(struct archive *cpio, const char *modules_dir, const char *file,
		      size_t position, struct err *err)
{
	AUTO_FREE char *path = xasprintf(GUEST_MODULES_DIR "/%02zu-%s", position, basename(file));
	AUTO(buf_free) struct buf content = { 0 };

	if (!str_ends_with(file, ".ko"))
		return err_set(err, "the module %s is compressed, so the guest cannot load it",
			       file);
	if (read_in(modules_dir, file, &content, err) < 0)
		return -1;
	return add(cpio, path, AE_IFREG | 0644, 0, &content, err);
}

int initramfs_write(const char *modules_dir, const char *const *wanted, const char *path,
		    struct err *err)
{
	AUTO(archive_write_free_ptr) struct archive *cpio = archive_write_new();
	AUTO(buf_free) struct buf dep = { 0 };
	AUTO(buf_free) struct buf builtin = { 0 };
	AUTO(strv_free) struct strv files = { 0 };

	if (read_in(modules_dir, "modules.dep", &dep, err) < 0 ||
	    read_in(modules_dir, "modules.builtin", &builtin, err) < 0 ||
	    modules_order(buf_str(&dep), buf_str(&builtin), wanted, &files, err) < 0)
		return -1;

	if (archive_write_set_format_cpio_newc(cpio) != ARCHIVE_OK ||
	    archive_write_open_filename(cpio, path) != ARCHIVE_OK)
		return cpio_failure(cpio, err);
	if (add(cpio, "/dev", AE_IFDIR | 0755, 0, NULL, err) < 0 ||
	    add(cpio, "/dev/console", AE_IFCHR | 0600, CONSOLE_DEVICE, NULL, err) < 0 ||
	    add(cpio, GUEST_MODULES_DIR, AE_IFDIR | 0755, 0, NULL, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++)
		if (add_module(cpio, modules_dir, files.items[i], i, err) < 0)
			return -1;
	return archive_write_close(cpio) == ARCHIVE_OK ? 0 : cpio_failure(cpio, err);
}
