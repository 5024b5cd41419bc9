#include "images/guest/system/user.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/guest/system/conf.h"
#include "images/guest/system/oom.h"

#define FALLBACK_SHELL "/bin/sh"
#define LOGIN_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

DEFINE_AUTO(FILE, fclose)

static FILE *open_table(const char *etc_dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", etc_dir, name);

	return fopen(path, "re");
}

static char *find_shell(const char *name, const char *etc_dir)
{
	AUTO(fclose_ptr) FILE *table = open_table(etc_dir, "passwd");
	const struct passwd *entry;

	while (table && (entry = fgetpwent(table)))
		if (str_eq(entry->pw_name, name) && entry->pw_shell && *entry->pw_shell)
			return xstrdup(entry->pw_shell);
	return xstrdup(FALLBACK_SHELL);
}

static bool has_member(const struct group *group, const char *name)
{
	for (char *const *member = group->gr_mem; member && *member; member++)
		if (str_eq(*member, name))
			return true;
	return false;
}

void user_look_up(struct user *user, const char *etc_dir)
{
	AUTO(fclose_ptr) FILE *table = open_table(etc_dir, "group");
	const struct group *group;

	user->shell = find_shell(user->name, etc_dir);
	user->groups[0] = user->gid;
	user->group_count = 1;
	while (table && user->group_count < USER_GROUPS_MAX && (group = fgetgrent(table)))
		if (group->gr_gid != user->gid && has_member(group, user->name))
			user->groups[user->group_count++] = group->gr_gid;
}

/* Lines of both tables start with NAME:PASSWORD:ID. */
static id_t find_id(const char *name, const char *etc_dir, const char *table)
{
	AUTO_FREE char *path = xasprintf("%s/%s", etc_dir, table);
	AUTO(strv_free) struct strv lines = { 0 };
	uint64_t id;

	if (!name)
		return (id_t)-1;
	if (units_parse_u64(name, &id))
		return id;
	conf_read_file(path, &lines);
	for (size_t i = 0; i < lines.len; i++) {
		const char *rest = str_after(lines.items[i], name);
		const char *colon = rest && *rest == ':' ? strchr(rest + 1, ':') : NULL;

		if (colon)
			return strtoul(colon + 1, NULL, 10);
	}
	return (id_t)-1;
}

uid_t user_find_uid(const char *name, const char *etc_dir)
{
	return find_id(name, etc_dir, "passwd");
}

gid_t user_find_gid(const char *name, const char *etc_dir)
{
	return find_id(name, etc_dir, "group");
}

struct user user_agent(void)
{
	struct user user = {
		.name = GUEST_USER,
		.home = GUEST_HOME,
		.uid = GUEST_UID,
		.gid = GUEST_GID,
	};

	user_look_up(&user, "/etc");
	return user;
}

struct user user_root(void)
{
	struct user user = { .name = "root", .home = "/root" };

	user_look_up(&user, "/etc");
	return user;
}

void user_environment(const struct user *user, struct strv *env)
{
	strv_push_owned(env, xasprintf("HOME=%s", user->home));
	strv_push_owned(env, xasprintf("USER=%s", user->name));
	strv_push_owned(env, xasprintf("LOGNAME=%s", user->name));
	strv_push_owned(env, xasprintf("SHELL=%s", user->shell));
	strv_extend(env, ARGV("PATH=" LOGIN_PATH, "LANG=C.UTF-8"));
}

int user_become(const struct user *user, struct err *err)
{
	if (oom_expose(err) < 0)
		return -1;
	if (geteuid() == user->uid)
		return 0;
	if (setgroups(user->group_count, user->groups) < 0 || setgid(user->gid) < 0 ||
	    setuid(user->uid) < 0)
		return err_sys(err, "cannot become %s", user->name);
	return 0;
}

int user_enter_session(void *user, struct err *err)
{
	if (setsid() < 0)
		return err_sys(err, "cannot start a session");
	return user_become(user, err);
}

void user_free(struct user *user)
{
	free(take_ptr(&user->shell));
}
