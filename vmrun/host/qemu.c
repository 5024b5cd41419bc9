#include "vmrun/host/qemu.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/program.h"
#include "common/os/spawn.h"

#define CREATE_TIMEOUT_MS 60000

static char *find_qemu_img(struct err *err)
{
	return program_find("qemu-img", "qemu-utils", err);
}

int qemu_check(struct err *err)
{
	AUTO_FREE char *qemu = program_find(QEMU_PROGRAM, QEMU_PACKAGE, err);
	AUTO_FREE char *qemu_img = qemu ? find_qemu_img(err) : NULL;

	return qemu_img ? 0 : -1;
}

int qemu_create_overlay(const char *path, const char *backing, const char *backing_format,
			uint64_t bytes, struct err *err)
{
	AUTO_FREE char *qemu_img = find_qemu_img(err);
	AUTO_FREE char *size = xasprintf("%" PRIu64, bytes);
	AUTO(capture_free) struct capture io = { .timeout_ms = CREATE_TIMEOUT_MS };
	const struct spawn spawn = { .argv = ARGV(qemu_img, "create", "-q", "-f", "qcow2", "-u",
						  "-b", backing, "-F", backing_format, path,
						  size) };

	if (!qemu_img || spawn_check(&spawn, &io, err) < 0)
		return err_wrap(err, "cannot create the VM's disk");
	return 0;
}
