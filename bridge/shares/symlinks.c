#include "bridge/shares/symlinks.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "bridge/shares/launch.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

struct match {
	char name[NAME_MAX + 1]; /* of the share; empty if there is none */
	size_t len;              /* of the part of the path that it stands for */
};

/* Of nested shares the innermost wins, since the outer one may hide it. */
static void try_share(int origins, const char *name, const char *path, struct match *best)
{
	char origin[PATH_MAX] = "";
	size_t len;

	if (readlinkat(origins, name, origin, sizeof(origin) - 1) < 0 ||
	    !path_is_within(path, origin))
		return;
	len = str_eq(origin, "/") ? 0 : strlen(origin);
	if (best->name[0] && len <= best->len)
		return;
	memcpy(best->name, name, strlen(name) + 1);
	best->len = len;
}

static struct match find_share(int root, const char *path)
{
	AUTO_FD int origins = openat(root, SHARES_ORIGINS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char batch[PATH_MAX + sizeof(struct dirent64)];
	struct match best = { 0 };

	for (ssize_t len; (len = getdents64(origins, batch, PATH_MAX)) > 0;) {
		for (ssize_t at = 0; at < len;) {
			const struct dirent64 *entry = (const void *)(batch + at);

			try_share(origins, entry->d_name, path, &best);
			at += entry->d_reclen;
		}
	}
	return best;
}

int symlinks_read(int root, int dir_fd, const char *name, struct buf *target)
{
	char text[PATH_MAX] = "";
	struct match share = { 0 };

	if (readlinkat(dir_fd, name, text, sizeof(text) - 1) < 0)
		return -errno;
	if (text[0] == '/')
		share = find_share(root, text);
	if (share.name[0])
		buf_printf(target, "/" GUEST_FS_SHARES "/%s", share.name);
	buf_puts(target, text + share.len);
	return target->len < PATH_MAX ? 0 : -ENAMETOOLONG;
}
