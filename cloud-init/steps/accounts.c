/* The steps that make users and groups, with the image's own tools and so by its own rules. */
#include "cloud-init/steps/passwd.h"
#include "cloud-init/steps/steps.h"
#include "cloud-init/steps/sudo_ssh.h"
#include "cloud-init/steps/tool.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

struct useradd_option {
	const char *field;
	const char *option;
};

static const struct useradd_option valued_options[] = {
	{ "uid", "--uid" },           { "gecos", "--comment" },   { "homedir", "--home-dir" },
	{ "primary_group", "--gid" }, { "shell", "--shell" },     { "expiredate", "--expiredate" },
	{ "inactive", "--inactive" }, { "passwd", "--password" },
};

static const struct useradd_option flag_options[] = {
	{ "system", "--system" },
	{ "no_user_group", "--no-user-group" },
	{ "no_log_init", "--no-log-init" },
};

static bool has_user(const struct target *target, const char *name)
{
	struct account account;

	return passwd_find_user(target, name, &account);
}

static int add_group_if_missing(const struct target *target, const char *name, struct err *err)
{
	gid_t gid;

	return passwd_find_gid(target, name, &gid)
		       ? 0
		       : tool_call(target, ARGV("groupadd", "--", name), err);
}

int step_group(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv members = { 0 };
	const char *name;

	if (step_text(step, "name", &name, err) < 0 || add_group_if_missing(target, name, err) < 0)
		return -1;
	msg_get_list(step, "member", &members);
	/* Like cloud-init, this passes over a member who is not a user yet. */
	for (size_t i = 0; i < members.len; i++)
		if (has_user(target, members.items[i]) &&
		    tool_call(target, ARGV("usermod", "-a", "-G", name, "--", members.items[i]),
			      err) < 0)
			return -1;
	return 0;
}

static int add_missing_groups(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv groups = { 0 };

	if (!msg_get_u64(step, "create_groups", 1))
		return 0;
	msg_get_list(step, "group", &groups);
	msg_get_list(step, "primary_group", &groups);
	for (size_t i = 0; i < groups.len; i++)
		if (add_group_if_missing(target, groups.items[i], err) < 0)
			return -1;
	return 0;
}

static int add_user(const struct target *target, const char *name, const struct msg *step,
		    struct err *err)
{
	bool has_no_home = step_flag(step, "no_create_home") || step_flag(step, "system");
	AUTO(strv_free) struct strv groups = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };

	strv_extend(&argv, ARGV("useradd", has_no_home ? "-M" : "-m"));
	for (size_t i = 0; i < ARRAY_LEN(valued_options); i++) {
		const char *value = msg_get(step, valued_options[i].field);

		if (value && *value)
			strv_extend(&argv, ARGV(valued_options[i].option, value));
	}
	for (size_t i = 0; i < ARRAY_LEN(flag_options); i++)
		if (step_flag(step, flag_options[i].field))
			strv_push(&argv, flag_options[i].option);
	msg_get_list(step, "group", &groups);
	if (groups.len > 0) {
		strv_push(&argv, "--groups");
		strv_push_owned(&argv, strv_join(&groups, ","));
	}
	strv_extend(&argv, ARGV("--", name));
	return add_missing_groups(target, step, err) < 0
		       ? -1
		       : tool_call(target, strv_array(&argv), err);
}

static int set_password(const struct target *target, const char *const *chpasswd, const char *name,
			const char *password, struct err *err)
{
	AUTO_FREE char *line = NULL;

	if (!password || !*password)
		return 0;
	/* A second line would set another user's. */
	if (strchr(password, '\n'))
		return err_set(err, "the password of %s has more than one line", name);
	line = xasprintf("%s:%s\n", name, password);
	return tool_run(target, &(struct tool){ .argv = chpasswd, .input = line }, err);
}

static int set_up_password(const struct target *target, const char *name, const struct msg *step,
			   struct err *err)
{
	if (set_password(target, ARGV("chpasswd"), name, msg_get(step, "plain_text_passwd"), err) <
		    0 ||
	    set_password(target, ARGV("chpasswd", "-e"), name, msg_get(step, "hashed_passwd"),
			 err) < 0)
		return -1;
	if (!msg_get_u64(step, "lock_passwd", 1))
		return 0;
	return tool_call(target, ARGV("passwd", "-l", "--", name), err);
}

/* A user who exists keeps everything but the password, sudo rules and keys. */
int step_user(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv rules = { 0 };
	AUTO(strv_free) struct strv keys = { 0 };
	const char *name;

	msg_get_list(step, "sudo", &rules);
	msg_get_list(step, "ssh_key", &keys);
	if (step_text(step, "name", &name, err) < 0 ||
	    (!has_user(target, name) && add_user(target, name, step, err) < 0) ||
	    set_up_password(target, name, step, err) < 0 ||
	    sudo_add_rules(target, name, &rules, err) < 0)
		return -1;
	return ssh_add_keys(target, name, &keys, err);
}
