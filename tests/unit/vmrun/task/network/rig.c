#include "tests/unit/vmrun/task/network/rig.h"

#include "bridge/egress/decide.h"

struct msg policy, guest, mirrors;

static void forget(void)
{
	msg_free(&policy);
	msg_free(&guest);
	msg_free(&mirrors);
}

/* No tool is in PATH, and the system's folders are ours wherever a variable can say so. */
int rig_setup(void **state)
{
	int status = scratch_enter(state) || clearenv();

	for (const char *const *name =
		     ARGV("PATH", "HOME", "XDG_CONFIG_DIRS", "MAVEN_HOME", "NIX_CONF_DIR");
	     *name; name++)
		status |= setenv(*name, *state, 1);
	return status;
}

int rig_teardown(void **state)
{
	forget();
	return scratch_leave(state);
}

static int try_group(const char *group)
{
	forget();
	return host_add_group(group, &policy, &guest, &mirrors, &test_err);
}

void read_group(const char *group)
{
	assert_ok(try_group(group));
	assert_null(memmem(buf_str(&guest.body), guest.body.len, SECRET, strlen(SECRET)));
}

void assert_refused(const char *group, const char *why)
{
	assert_fails(try_group(group), why);
	assert_null(strstr(test_err.text, SECRET));
	assert_int_equal(policy.body.len, 0);
}

void assert_field(const struct msg *msg, const char *key, const char *expected)
{
	AUTO(strv_free) struct strv values = { 0 };
	AUTO_FREE char *joined = NULL;

	msg_get_list(msg, key, &values);
	joined = strv_join(&values, "|");
	assert_string_equal(joined, expected);
}

bool allows(const char *group, const char *host, uint16_t port)
{
	AUTO(members_free) struct members members = { 0 };
	AUTO(net_rules_free) struct net_rules rules = { 0 };
	struct endpoint to = endpoint_of(host, port);

	members_read(&policy, &members);
	assert_ok(net_rules_add(&rules, group, true, &test_err));
	return decide(&rules, &members, &to).verdict == DECISION_ALLOW;
}

void assert_files(const char *expected)
{
	AUTO(buf_free) struct buf text = { 0 };
	const char *mark;

	for (; (mark = strstr(expected, "$LOCAL")); expected = mark + strlen("$LOCAL"))
		buf_printf(&text, "%.*s%s", (int)(mark - expected), expected,
			   msg_get(&mirrors, "local"));
	buf_puts(&text, expected);
	assert_field(&guest, "tool_text", text.data);
}

void set_up_apt(const char *dir, const char *sources, const char *settings)
{
	AUTO_FREE char *conf = xasprintf("Dir \"%s\";\n%s", dir, settings);
	AUTO_FREE char *path = xasprintf("%s/apt.conf", dir);

	test_write(path, conf);
	test_write("etc/apt/sources.list", sources);
	test_write("var/lib/dpkg/status", "");
	test_write("var/lib/apt/lists/lock", "");
	test_write("var/cache/apt/lock", "");
	setenv("APT_CONFIG", path, 1);
	setenv("PATH", "/usr/bin:/bin", 1);
}
