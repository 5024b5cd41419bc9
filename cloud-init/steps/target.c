#include "cloud-init/steps/target.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"

char *target_path(const struct target *target, const char *path)
{
	return xasprintf("%s%s", target->root, path);
}

int target_read(const struct target *target, const char *path, struct buf *out, struct err *err)
{
	AUTO_FREE char *full = target_path(target, path);

	return file_read(full, TARGET_FILE_MAX, out, err) < 0 && err->code != ENOENT ? -1 : 0;
}

int target_write(const struct target *target, const struct target_file *file,
		 const struct buf *content, struct err *err)
{
	/* Without O_NONBLOCK, a FIFO that nobody reads would hold the launch up. */
	const int flags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	AUTO_FREE char *path = target_path(target, file->path);
	AUTO_FREE char *copy = xstrdup(path);
	AUTO_FD int fd = -1;

	if (dir_make(dirname(copy), 0755, err) < 0)
		return -1;
	fd = open(path, flags | (file->append ? O_APPEND : O_TRUNC), file->mode);
	if (fd < 0 || fd_write_all(fd, content->data, content->len) < 0)
		return err_sys(err, "cannot write %s", file->path);
	if (file->set_mode && fchmod(fd, file->mode) < 0)
		return err_sys(err, "cannot set the mode of %s", file->path);
	return 0;
}

int target_write_text(const struct target *target, const char *path, mode_t mode, const char *text,
		      struct err *err)
{
	const struct target_file file = { .path = path, .mode = mode, .set_mode = true };
	AUTO(buf_free) struct buf content = { 0 };

	buf_puts(&content, text);
	return target_write(target, &file, &content, err);
}
