#include "images/guest/command/login.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "images/guest/layout.h"
#include "images/guest/system/conf.h"
#include "images/guest/system/guest_only.h"

#define OWN_PROGRAMS "/.local/bin"

/* After the script that restores the image's PATH. */
#define PROFILE_LINK "profile.d/01-vmrun-login.sh"

static const char profile[] = "case $HOME:$PATH: in\n"
			      "/root:* | *:\"$HOME" OWN_PROGRAMS "\":*) ;;\n"
			      "*) PATH=$HOME" OWN_PROGRAMS ":$PATH ;;\n"
			      "esac\n";

/* A line is "[export ]NAME=VALUE". The value may be in quotes, and nothing in it is expanded. */
static void add_variable(const char *line, struct strv *env)
{
	const char *name = str_after(line, "export ") ?: line;
	int name_len = (int)strcspn(name, "= \t");
	const char *value = name + name_len + 1;
	int len;

	if (name_len == 0 || name[name_len] != '=')
		return;
	len = (int)strlen(value);
	if (len >= 2 && strchr("\"'", *value) && value[len - 1] == *value) {
		value++;
		len -= 2;
	}
	strv_push_owned(env, xasprintf("%.*s=%.*s", name_len, name, len, value));
}

void login_environment(const struct user *user, const char *etc_dir, struct strv *env)
{
	AUTO(strv_free) struct strv lines = { 0 };

	user_environment(user, env);
	strv_push_owned(env, xasprintf("XDG_RUNTIME_DIR=" USER_RUNTIME_DIR "%u", user->uid));
	for (const char *const *file = ARGV("environment", "default/locale"); *file; file++) {
		AUTO_FREE char *path = xasprintf("%s/%s", etc_dir, *file);

		conf_read_file(path, &lines);
	}
	for (size_t i = 0; i < lines.len; i++)
		add_variable(lines.items[i], env);
}

void login_add_own_programs(const struct user *user, struct strv *env)
{
	AUTO_FREE char *own = xasprintf("%s" OWN_PROGRAMS, user->home);
	AUTO(strv_free) struct strv dirs = { 0 };
	const char *path = "";

	for (size_t i = 0; i < env->len; i++)
		path = str_after(env->items[i], "PATH=") ?: path;
	strv_split(&dirs, path, strlen(path), ':');
	if (user->uid != 0 && !strv_contains(&dirs, own))
		strv_push_owned(env, xasprintf("PATH=%s:%s", own, path));
}

int login_extend_profile(const char *run_dir, const char *etc_dir, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/login.sh", run_dir);
	AUTO_FREE char *link = xasprintf("%s/" PROFILE_LINK, etc_dir);

	if (file_write(path, profile, strlen(profile), 0644, err) < 0)
		return -1;
	/* An image may have no such folder. */
	if (symlink(path, link) < 0 && errno != EEXIST && errno != ENOENT)
		return err_sys(err, "cannot create %s", link);
	return 0;
}

void login_record(const struct user *user)
{
	AUTO_FREE char *uid = xasprintf("%u", user->uid);
	struct err ignored;

	if (guest_only_check(&ignored) == 0)
		file_write("/proc/self/loginuid", uid, strlen(uid), 0, &ignored);
}
