#include "images/guest/network/setting.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/say.h"

#define SETTING_BYTES_MAX (16 << 20)

bool setting_has_content(const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct stat st;

	return stat(path, &st) == 0 && st.st_size > 0;
}

void setting_load(const char *dir, const char *name, struct buf *content)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct err ignored;

	if (file_read(path, SETTING_BYTES_MAX, content, &ignored) < 0)
		buf_truncate(content, 0);
}

int setting_store(const char *dir, const char *name, const struct buf *content, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	AUTO_FREE char *temporary = xasprintf("%s.new", path);

	if (file_write(temporary, buf_str(content), content->len, 0644, err) < 0)
		return -1;
	return rename(temporary, path) < 0 ? err_sys(err, "cannot replace %s", path) : 0;
}

void setting_link(const char *etc_dir, const char *link_name, const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", etc_dir, link_name);
	AUTO_FREE char *target = xasprintf("%s/%s", dir, name);

	if (symlink(target, path) < 0 && errno != EEXIST && errno != ENOENT)
		say("warning: cannot create %s: %m", path);
}
