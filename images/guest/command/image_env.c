#include "images/guest/command/image_env.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/msg.h"

#define VARIABLES "environment"
#define PROFILE "path.sh"
/* Early, so that the image's other scripts add to it. */
#define PROFILE_LINK "profile.d/00-vmrun-path.sh"

/* Images made for containers often set these to root's values. */
static bool identifies_the_user(const char *variable)
{
	return str_after(variable, "HOME=") || str_after(variable, "USER=") ||
	       str_after(variable, "LOGNAME=");
}

/* /etc/profile sets PATH anew, and then reads this. */
static int keep_path_at_login(const char *dir, const char *etc_dir, const char *value,
			      struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" PROFILE, dir);
	AUTO_FREE char *link = xasprintf("%s/" PROFILE_LINK, etc_dir);
	AUTO(buf_free) struct buf script = { 0 };

	buf_puts(&script, "export PATH='");
	for (; *value; value++) {
		if (*value == '\'')
			buf_puts(&script, "'\\''");
		else
			buf_append(&script, value, 1);
	}
	buf_puts(&script, "'\n");
	if (file_write(path, script.data, script.len, 0644, err) < 0)
		return -1;
	/* An image may have no such folder, and a damaged disk should still boot. */
	if (symlink(path, link) < 0 && errno != EEXIST && errno != ENOENT)
		say("warning: cannot create %s: %m", link);
	return 0;
}

int image_env_store(const char *dir, const char *etc_dir, const struct strv *env, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" VARIABLES, dir);
	AUTO(buf_free) struct buf content = { 0 };

	if (dir_make(dir, 0755, err) < 0)
		return -1;
	for (size_t i = 0; i < env->len; i++) {
		const char *search_path = str_after(env->items[i], "PATH=");

		if (search_path && keep_path_at_login(dir, etc_dir, search_path, err) < 0)
			return -1;
		if (!identifies_the_user(env->items[i]))
			buf_append(&content, env->items[i], strlen(env->items[i]) + 1);
	}
	return file_write(path, buf_str(&content), content.len, 0644, err);
}

void image_env_load(const char *dir, struct strv *env)
{
	AUTO_FREE char *path = xasprintf("%s/" VARIABLES, dir);
	AUTO(buf_free) struct buf content = { 0 };
	struct err ignored;

	if (file_read(path, MSG_BODY_MAX, &content, &ignored) == 0)
		strv_split(env, buf_str(&content), content.len, '\0');
}
