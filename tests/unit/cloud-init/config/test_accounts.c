#include "tests/unit/cloud-init/config/plans.h"

#define USUAL " create_groups=1 lock_passwd=1"
#define USER_WITH "users:\n- name: u\n  "

static void users_come_in_every_shape(void **state)
{
	(void)state;
	assert_plan("users: [b, default, [a, b]]", "user name=b" USUAL "\nuser name=a" USUAL);
	assert_plan("users: b, a", "user name=a" USUAL "\nuser name=b" USUAL);
	assert_plan("users: {c: no, b: {shell: sh}, a: yes}",
		    "user name=a" USUAL "\nuser name=b shell=sh" USUAL);
	assert_plan("users: [a, {name: a, uid: 7}]", "user name=a uid=7" USUAL);
	assert_refused("users: {name: a}", "Start each user with '- name:'");
	assert_refused("users: [--root]", "'--root' cannot name a user");
	assert_refused("users: [{name: }]", "'' cannot name a user");
	assert_refused("users:\n- name:a", "Put a space after 'name:'");
}

static void the_default_user_is_the_agent(void **state)
{
	(void)state;
	assert_plan("users: [default]", "");
	assert_plan("users: [{name: default, sudo: r}]", "user name=agent sudo=r" USUAL);
	assert_plan("users: [{ssh_authorized_keys: k}]", "user name=agent ssh_key=k" USUAL);
}

static void settings_reach_the_step(void **state)
{
	(void)state;
	assert_plan("users: [{name: u, uid: '12', gecos: A B, homedir: /h, primary-group: p,"
		    " shell: /s, expiredate: '2032-09-01', inactive: '5', passwd: x,"
		    " hashed_passwd: y, plain_text_passwd: 123, groups: 'b, a', sudo: [r, s],"
		    " system: true, no_create_home: 1, no_user_group: yes, no_log_init: on,"
		    " create_groups: false, lock-passwd: no}]",
		    "user name=u uid=12 gecos=A B homedir=/h primary_group=p shell=/s"
		    " expiredate=2032-09-01 inactive=5 passwd=x hashed_passwd=y"
		    " plain_text_passwd=123 group=b group=a sudo=r sudo=s system=1"
		    " no_create_home=1 no_user_group=1 no_log_init=1");
	assert_plan(USER_WITH "sudo: false", "user name=u" USUAL);
	assert_plan(USER_WITH "lock_passwd:", "user name=u create_groups=1");
	assert_plan(USER_WITH "groups: {b: , a: }", "user name=u group=a group=b" USUAL);
}

static void what_cloud_init_would_misread_is_refused(void **state)
{
	(void)state;
	assert_refused(USER_WITH "expiredate: 2032-09-01", "reads 2032-09-01 as a date");
	assert_refused(USER_WITH "inactive: 5", "f:4: inactive: cloud-init reads 5 as a number");
	assert_refused(USER_WITH "uid: 0100", "reads 0100 as a number");
	assert_refused(USER_WITH "lock_passwd: 'false'", "reads the text 'false' as true");
	assert_refused(USER_WITH "sudo: true", "no rule for sudo");
	assert_refused(USER_WITH "gecos: \"a\\nb\"", "line break");
	assert_refused(USER_WITH "system: true\n  ssh_authorized_keys: [k]", "no home");
	assert_refused(USER_WITH "lock_passwd: no\n  lock-passwd: yes", "another spelling");
	assert_refused(USER_WITH "password: x", "Did you mean 'passwd'?");
}

static void the_rest_is_left_to_cloud_init(void **state)
{
	(void)state;
	assert_plan_has(USER_WITH "ssh_import_id: [a]", " key=users.ssh_import_id ");
	assert_plan_has(USER_WITH "uid: 5\n- name: u", " key=users ");
}

static void groups_come_in_every_shape(void **state)
{
	(void)state;
	assert_plan("groups: b,a", "group name=b\ngroup name=a");
	assert_plan("groups: [z, {b: [y, x], a: x}, {b: [x]}]",
		    "group name=z\ngroup name=a member=x\ngroup name=b member=x member=y");
	assert_plan("groups: {a: 'y,x'}", "group name=a member=x member=y");
	assert_refused("groups: [no]", "reads no as true or false");
	assert_refused("groups: {no: [a]}", "may not read this name as text");
}

static void accounts_are_limited(void **state)
{
	AUTO(buf_free) struct buf yaml = { 0 };

	(void)state;
	buf_puts(&yaml, CONFIG "users:\n");
	for (int i = 0; i < USERDATA_ACCOUNTS_MAX; i++)
		buf_printf(&yaml, "- u%d\n", i);
	assert_ok(plan_try(yaml.data));
	buf_puts(&yaml, "- last\n");
	assert_fails(plan_try(yaml.data), "users: more than 1000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(users_come_in_every_shape),
		cmocka_unit_test(the_default_user_is_the_agent),
		cmocka_unit_test(settings_reach_the_step),
		cmocka_unit_test(what_cloud_init_would_misread_is_refused),
		cmocka_unit_test(the_rest_is_left_to_cloud_init),
		cmocka_unit_test(groups_come_in_every_shape),
		cmocka_unit_test(accounts_are_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
