#include "images/guest/system/modprobe.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "images/guest/layout.h"
#include "images/modules/modules.h"

#define INDEX_BYTES_MAX (16 << 20)
#define IMAGE_MODPROBE "/sbin/modprobe"

int modprobe_load_file(const char *path, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return err_sys(err, "cannot open %s", path);
	/* ENODEV is from a driver for a CPU feature that this machine lacks. */
	if (syscall(SYS_finit_module, fd, "", 0) < 0 && errno != EEXIST && errno != ENODEV)
		return err_sys(err, "cannot load the kernel module %s", basename(path));
	return 0;
}

char *modprobe_path(const char *file)
{
	struct utsname kernel;

	uname(&kernel);
	return xasprintf("/lib/modules/%s/%s", kernel.release, file);
}

static int read_index(const char *file, struct buf *out, struct err *err)
{
	AUTO_FREE char *path = modprobe_path(file);

	return file_read(path, INDEX_BYTES_MAX, out, err);
}

static int find_files(const char *name, struct strv *files, struct err *err)
{
	AUTO(buf_free) struct buf dep = { 0 };
	AUTO(buf_free) struct buf builtin = { 0 };
	AUTO(buf_free) struct buf aliases = { 0 };
	AUTO(strv_free) struct strv names = { 0 };

	if (read_index("modules.dep", &dep, err) < 0 ||
	    read_index("modules.builtin", &builtin, err) < 0)
		return -1;
	if (modules_order(buf_str(&dep), buf_str(&builtin), ARGV(name), files, err) == 0)
		return 0;
	if (read_index("modules.alias", &aliases, err) < 0)
		return -1;
	modules_find_aliases(buf_str(&aliases), name, &names);
	if (names.len == 0)
		return err_set(err, "the kernel has no module %s", name);
	return modules_order(buf_str(&dep), buf_str(&builtin), strv_array(&names), files, err);
}

int modprobe_load(const char *name, struct err *err)
{
	AUTO(strv_free) struct strv files = { 0 };

	if (find_files(name, &files, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++) {
		AUTO_FREE char *path = modprobe_path(files.items[i]);

		if (modprobe_load_file(path, err) < 0)
			return -1;
	}
	return 0;
}

int modprobe_stand_in(struct err *err)
{
	if (access(IMAGE_MODPROBE, X_OK) == 0)
		return 0;
	if (symlink(REMOTE_HELPER_PATH, MODPROBE_PATH) < 0)
		return err_sys(err, "cannot create " MODPROBE_PATH);
	return file_write("/proc/sys/kernel/modprobe", MODPROBE_PATH, strlen(MODPROBE_PATH), 0,
			  err);
}
