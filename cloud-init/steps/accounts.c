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

static bool has_user(const struct site *site, const char *name)
{
	struct login login;

	return lookup_login(site, name, &login);
}

static int provide_group(const struct site *site, const char *name, struct err *err)
{
	gid_t gid;

	return lookup_gid(site, name, &gid) ? 0
					    : tool_call(site, ARGV("groupadd", "--", name), err);
}

int step_group(const struct site *site, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv members = { 0 };
	const char *name;

	if (step_text(step, "name", &name, err) < 0 || provide_group(site, name, err) < 0)
		return -1;
	msg_get_list(step, "member", &members);
	/* Like cloud-init, this passes over a member who is not a user yet. */
	for (size_t i = 0; i < members.len; i++)
		if (has_user(site, members.items[i]) &&
		    tool_call(site, ARGV("usermod", "-a", "-G", name, "--", members.items[i]),
			      err) < 0)
			return -1;
	return 0;
}

static int provide_groups(const struct site *site, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv groups = { 0 };

	if (!msg_get_u64(step, "create_groups", 1))
		return 0;
	msg_get_list(step, "group", &groups);
	msg_get_list(step, "primary_group", &groups);
	for (size_t i = 0; i < groups.len; i++)
		if (provide_group(site, groups.items[i], err) < 0)
			return -1;
	return 0;
}

static int add_user(const struct site *site, const char *name, const struct msg *step,
		    struct err *err)
{
	bool homeless = step_flag(step, "no_create_home") || step_flag(step, "system");
	AUTO(strv_free) struct strv groups = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };

	strv_extend(&argv, ARGV("useradd", homeless ? "-M" : "-m"));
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
	return provide_groups(site, step, err) < 0 ? -1 : tool_call(site, strv_array(&argv), err);
}

static int set_password(const struct site *site, const char *const *chpasswd, const char *name,
			const char *password, struct err *err)
{
	AUTO_FREE char *line = NULL;

	if (!password || !*password)
		return 0;
	/* A second line would set another user's. */
	if (strchr(password, '\n'))
		return err_set(err, "the password of %s has more than one line", name);
	line = xasprintf("%s:%s\n", name, password);
	return tool_run(site, &(struct tool){ .argv = chpasswd, .input = line }, err);
}

static int settle_password(const struct site *site, const char *name, const struct msg *step,
			   struct err *err)
{
	if (set_password(site, ARGV("chpasswd"), name, msg_get(step, "plain_text_passwd"), err) <
		    0 ||
	    set_password(site, ARGV("chpasswd", "-e"), name, msg_get(step, "hashed_passwd"), err) <
		    0)
		return -1;
	if (!msg_get_u64(step, "lock_passwd", 1))
		return 0;
	return tool_call(site, ARGV("passwd", "-l", "--", name), err);
}

/* A user who exists keeps everything but the password, sudo rules and keys. */
int step_user(const struct site *site, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv rules = { 0 };
	AUTO(strv_free) struct strv keys = { 0 };
	const char *name;

	msg_get_list(step, "sudo", &rules);
	msg_get_list(step, "ssh_key", &keys);
	if (step_text(step, "name", &name, err) < 0 ||
	    (!has_user(site, name) && add_user(site, name, step, err) < 0) ||
	    settle_password(site, name, step, err) < 0 ||
	    access_add_sudo_rules(site, name, &rules, err) < 0)
		return -1;
	return access_add_ssh_keys(site, name, &keys, err);
}
