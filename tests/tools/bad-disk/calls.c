#include "tests/tools/bad-disk/calls.h"

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define NONE (-1)
#define UNNAMED_FLAG (O_TMPFILE & ~O_DIRECTORY)

/* fd and path say which arguments name the file that changes. An open's flags follow its path. */
static const struct shape {
	const char *name;
	int number;
	enum effect effect;
	int fd;
	int path;
} shapes[] = {
/* clang-format off */
#define SHAPE(name, effect, fd, path) { #name, SCMP_SYS(name), EFFECT_##effect, fd, path }
	SHAPE(write, WRITE, 0, NONE),
	SHAPE(writev, WRITE, 0, NONE),
	SHAPE(pwrite64, WRITE, 0, NONE),
	SHAPE(pwritev, WRITE, 0, NONE),
	SHAPE(sendfile, WRITE, 0, NONE),
	SHAPE(copy_file_range, WRITE, 2, NONE),
	SHAPE(fallocate, WRITE, 0, NONE),
	SHAPE(ftruncate, WRITE, 0, NONE),
	SHAPE(rename, WRITE, NONE, 1),
	SHAPE(renameat, WRITE, 2, 3),
	SHAPE(renameat2, WRITE, 2, 3),
	SHAPE(open, OPEN, NONE, 0),
	SHAPE(openat, OPEN, 0, 1),
	SHAPE(mkdir, CREATE, NONE, 0),
	SHAPE(mkdirat, CREATE, 0, 1),
	SHAPE(link, CREATE, NONE, 1),
	SHAPE(linkat, CREATE, 2, 3),
	SHAPE(symlink, CREATE, NONE, 1),
	SHAPE(symlinkat, CREATE, 1, 2),
	SHAPE(unlink, REMOVE, NONE, 0),
	SHAPE(unlinkat, REMOVE, 0, 1),
	SHAPE(rmdir, REMOVE, NONE, 0),
	SHAPE(fsync, SYNC, 0, NONE),
	SHAPE(fdatasync, SYNC, 0, NONE),
	SHAPE(syncfs, SYNC_ALL, 0, NONE),
#undef SHAPE
	/* clang-format on */
};

static int catch_open(scmp_filter_ctx filter, const struct shape *shape, int flag)
{
	return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, shape->number, 1,
				SCMP_CMP(shape->path + 1, SCMP_CMP_MASKED_EQ, flag, flag));
}

int calls_intercept(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	bool failed = !filter;

	for (const struct shape *shape = shapes; !failed && shape < shapes + ARRAY_LEN(shapes);
	     shape++)
		failed = shape->effect == EFFECT_OPEN
				 ? catch_open(filter, shape, O_CREAT) < 0 ||
					   catch_open(filter, shape, UNNAMED_FLAG) < 0
				 : seccomp_rule_add(filter, SCMP_ACT_NOTIFY, shape->number, 0) < 0;
	if (failed || seccomp_load(filter) < 0)
		errx(EXIT_FAILURE, "cannot load a seccomp filter");
	return seccomp_notify_fd(filter);
}

static char *find_route(const struct seccomp_notif *request, const struct shape *shape)
{
	int fd = shape->fd == NONE ? AT_FDCWD : (int)request->data.args[shape->fd];
	AUTO_FREE char *memory_path = NULL;
	AUTO_FD int memory = -1;
	char path[PATH_MAX] = "";

	if (shape->path == NONE)
		return xasprintf("/proc/%u/fd/%d", request->pid, fd);
	memory_path = xasprintf("/proc/%u/mem", request->pid);
	memory = open(memory_path, O_RDONLY | O_CLOEXEC);
	if (memory < 0 ||
	    pread(memory, path, sizeof(path) - 1, (off_t)request->data.args[shape->path]) < 0)
		return NULL;
	if (path[0] == '/')
		return xasprintf("/proc/%u/root%s", request->pid, path);
	if (fd == AT_FDCWD)
		return xasprintf("/proc/%u/cwd/%s", request->pid, path);
	return xasprintf("/proc/%u/fd/%d/%s", request->pid, fd, path);
}

static bool is_sandboxed(unsigned pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/ns/mnt", pid);
	struct stat theirs, ours;

	return stat(path, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
	       theirs.st_ino != ours.st_ino;
}

/* The path that route leads to, if that is on the disk. A sandbox has its own names for files. */
static char *locate(const char *route, unsigned pid, const char *disk)
{
	AUTO_FD int fd = open(route, O_PATH | O_CLOEXEC);
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	char path[PATH_MAX] = "";
	struct stat file, top;

	if (fd < 0 || fstat(fd, &file) < 0 || stat(disk, &top) < 0 || file.st_dev != top.st_dev ||
	    readlink(link, path, sizeof(path) - 1) < 0)
		return NULL;
	return path_is_within(path, disk) || is_sandboxed(pid) ? xstrdup(path) : NULL;
}

static bool changes_name(const struct seccomp_notif *request, const struct shape *shape,
			 const char *route)
{
	struct stat st;
	bool exists = lstat(route, &st) == 0;

	switch (shape->effect) {
	case EFFECT_OPEN:
		return !exists || request->data.args[shape->path + 1] & (O_TRUNC | UNNAMED_FLAG);
	case EFFECT_CREATE:
		return !exists;
	case EFFECT_REMOVE:
		return exists && !(S_ISDIR(st.st_mode) && shape->number == SCMP_SYS(unlink));
	default:
		return true;
	}
}

bool call_read(const struct seccomp_notif *request, const char *disk, struct call *out)
{
	const struct shape *shape = shapes;

	while (shape->number != request->data.nr)
		shape++;
	*out = (struct call){ shape->name, shape->effect, NULL, find_route(request, shape) };
	if (shape->path == NONE) {
		out->path = locate(out->route, request->pid, disk);
	} else if (out->route && changes_name(request, shape, out->route)) {
		AUTO_FREE char *copy = xstrdup(out->route);
		AUTO_FREE char *folder = locate(dirname(copy), request->pid, disk);

		if (folder)
			out->path = xasprintf("%s%s", folder, strrchr(out->route, '/'));
	}
	return out->path != NULL;
}

void call_free(struct call *call)
{
	free(call->path);
	free(call->route);
}
