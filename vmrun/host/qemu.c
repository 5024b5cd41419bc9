#include "vmrun/host/qemu.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/program.h"
#include "common/os/spawn.h"

#define CREATE_TIMEOUT_MS 60000
#define IMG_PROGRAM "qemu-img"
#define IMG_PACKAGE "qemu-utils"

int qemu_check(struct err *err)
{
	static const struct program_need needs[] = {
		{ QEMU_PROGRAM, QEMU_PACKAGE },
		{ IMG_PROGRAM, IMG_PACKAGE },
		{ 0 },
	};

	return program_check_all(needs, err);
}

int qemu_create_overlay(const char *path, const char *backing, const char *backing_format,
			uint64_t bytes, struct err *err)
{
	AUTO_FREE char *qemu_img = program_find(IMG_PROGRAM, IMG_PACKAGE, err);
	AUTO_FREE char *size = xasprintf("%" PRIu64, bytes);
	AUTO(capture_free) struct capture io = { .timeout_ms = CREATE_TIMEOUT_MS };
	const struct spawn spawn = { .argv = ARGV(qemu_img, "create", "-q", "-f", "qcow2", "-u",
						  "-b", backing, "-F", backing_format, path,
						  size) };

	if (!qemu_img || spawn_check(&spawn, &io, err) < 0)
		return err_wrap(err, "cannot create the VM's disk");
	return 0;
}
