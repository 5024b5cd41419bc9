#include "vmrun/vm/domain/initramfs.h"

#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "images/cpio/cpio.h"

#define PART_MAX (32 * MIB)

static int append_init(struct buf *out, const struct buf *program, struct err *err)
{
	AUTO(cpio_free) struct cpio cpio = { 0 };

	if (cpio_begin(&cpio, out, err) < 0 ||
	    cpio_add(&cpio, "/init", S_IFREG | 0755, 0, program, err) < 0)
		return -1;
	return cpio_finish(&cpio, err);
}

int initramfs_join(const char *path, const char *modules, const char *init, struct err *err)
{
	AUTO(buf_free) struct buf archives = { 0 };
	AUTO(buf_free) struct buf program = { 0 };

	/* The kernel unpacks one archive after another. */
	if (file_read(modules, PART_MAX, &archives, err) < 0 ||
	    file_read(init, PART_MAX, &program, err) < 0 ||
	    append_init(&archives, &program, err) < 0)
		return -1;
	return file_write(path, archives.data, archives.len, 0400, err);
}
