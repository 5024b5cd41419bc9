#include "images/build/initramfs.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/archive/memory_archive.h"
#include "images/modules/modules.h"

#define MODULE_FILE_MAX (64 * MIB)
#define CONSOLE_DEVICE makedev(5, 1)

static int read_in(const char *dir, const char *name, struct buf *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return file_read(path, MODULE_FILE_MAX, out, err);
}

static int add_module(struct memory_archive *cpio, const char *modules_dir, const char *file,
		      size_t position, struct err *err)
{
	AUTO_FREE char *path = xasprintf(GUEST_MODULES_DIR "/%02zu-%s", position, basename(file));
	AUTO(buf_free) struct buf content = { 0 };

	if (!str_ends_with(file, ".ko"))
		return err_set(err, "the module %s is compressed, so the guest cannot load it",
			       file);
	if (read_in(modules_dir, file, &content, err) < 0)
		return -1;
	return memory_archive_add(cpio, path, S_IFREG | 0644, 0, &content, err);
}

int initramfs_write(const char *modules_dir, const char *const *wanted, const char *path,
		    struct err *err)
{
	AUTO(buf_free) struct buf archive = { 0 };
	AUTO(memory_archive_free) struct memory_archive cpio = { 0 };
	AUTO(buf_free) struct buf dep = { 0 };
	AUTO(buf_free) struct buf builtin = { 0 };
	AUTO(strv_free) struct strv files = { 0 };

	if (read_in(modules_dir, "modules.dep", &dep, err) < 0 ||
	    read_in(modules_dir, "modules.builtin", &builtin, err) < 0 ||
	    modules_order(buf_str(&dep), buf_str(&builtin), wanted, &files, err) < 0)
		return -1;

	if (memory_archive_begin(&cpio, ARCHIVE_FORMAT_CPIO_SVR4_NOCRC, &archive, err) < 0 ||
	    memory_archive_add(&cpio, "/dev", S_IFDIR | 0755, 0, NULL, err) < 0 ||
	    memory_archive_add(&cpio, "/dev/console", S_IFCHR | 0600, CONSOLE_DEVICE, NULL, err) <
		    0 ||
	    memory_archive_add(&cpio, GUEST_MODULES_DIR, S_IFDIR | 0755, 0, NULL, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++)
		if (add_module(&cpio, modules_dir, files.items[i], i, err) < 0)
			return -1;
	if (memory_archive_finish(&cpio, err) < 0)
		return -1;
	return file_write(path, archive.data, archive.len, 0644, err);
}
