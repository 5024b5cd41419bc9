#include "tests/unit/cloud-init/config/plans.h"

static void steps_are_in_cloud_inits_order(void **state)
{
	(void)state;
	assert_plan("runcmd: [late]\n"
		    "write_files: [{path: /late, defer: true, owner: }, {path: /early, owner: }]\n"
		    "timezone: Etc/GMT+1\nusers: [u]\ngroups: [g]\nca_certs: {trusted: pem}\n"
		    "hostname: h\nbootcmd: [early]\n",
		    "script every_boot=1 content=#!/bin/sh\nearly\n\n"
		    "file path=/early content= mode=0644\n"
		    "hostname every_boot=1 name=h\n"
		    "ca_certs cert=pem\n"
		    "group name=g\n"
		    "user name=u create_groups=1 lock_passwd=1\n"
		    "timezone zone=Etc/GMT+1\n"
		    "file path=/late content= mode=0644\n"
		    "script content=#!/bin/sh\nlate\n");
	assert_plan("", "");
	assert_plan("runcmd:\nusers:\nwrite_files: []\nca_certs:\npackage_upgrade: false", "");
}

static void commands_share_one_script(void **state)
{
	(void)state;
	assert_plan("runcmd:\n- cd $HOME\n-\n- [echo, \"it's\", $x, '', 5, -0.5, 2020-01-01, y]",
		    "script content=#!/bin/sh\ncd $HOME\n"
		    "'echo' 'it'\\''s' '$x' '' '5' '-0.5' '2020-01-01' 'y'\n");
	assert_refused("runcmd: ls", "expected a list");
	assert_refused("runcmd:\n- echo a: b", "Quote the value if it contains ': '");
	assert_refused("runcmd: [true]", "reads true as true or false");
	assert_refused("runcmd: [[ls, ~]]", "the word None");
}

static void arguments_that_cloud_init_would_change_need_quotes(void **state)
{
	const char *const *words =
		ARGV("0755", "+5", "1_000", "0x10", "22:22", "1.10", "1.", ".5", "0.00001", "-0",
		     "-0.0", "1.0e+3", "yes", "true", "Off", "=", "2020-01-01 10:00:00");

	(void)state;
	for (; *words; words++) {
		AUTO_FREE char *plain = xasprintf(CONFIG "runcmd:\n- - %s", *words);
		AUTO_FREE char *quoted = xasprintf(CONFIG "runcmd:\n- - '%s'", *words);

		assert_fails(plan_try(plain), "Write it in quotes");
		assert_contains(plan_of(quoted), *words);
	}
	assert_refused("runcmd: [[!!float 1]]", "with no tag");
}

static void packages_go_to_a_layer(void **state)
{
	(void)state;
	assert_plan("package_update: true\npackages: [g++, [a, 1.2], [b, '1.10'], [c], [d, ~]]",
		    "packages g++ a=1.2 b=1.10 c d");
	assert_plan("packages: git", "packages git");
	assert_plan_has("packages: [git]\nntp: {}",
			"packages git\ndelegate every_boot=1 key=ntp packages_installed=1 ");
	assert_plan_has("packages: [{snap: [a]}]", " key=packages.snap ");
	assert_refused("packages: [[a, 1.10]]", "reads 1.10 as a number");
	assert_refused("packages: [[a, b, c]]", "[name, version]");
	assert_refused("packages: [git curl]", "not a package's name");
	assert_refused("packages: [--purge]", "not a package's name");
}

static void apt_runs_at_boot_where_a_layer_would_not_do(void **state)
{
	(void)state;
	assert_plan("package_update: true",
		    "script content=#!/bin/sh -e\napt-get --quiet update\n");
	assert_plan_has("packages: [a]\nwrite_files: [{path: /etc/apt/sources.list.d/a.list}]",
			" install 'a'\n");
	assert_plan_has("packages: [a, cloud-init]\napt: {sources: {}}",
			"packages cloud-init\ndelegate every_boot=1 key=apt content=");
}

static void an_upgrade_goes_to_a_layer_too(void **state)
{
	(void)state;
	assert_plan_has("package_upgrade: true", " dist-upgrade\n");
	assert_null(strstr(plan_of(CONFIG "package_update: true\napt_upgrade: yes"), "script"));
	assert_plan_has("package_upgrade: true\npackages: [a]", "apt-get clean\npackages a");
	assert_plan_has("package_upgrade: true\nntp:", " upgraded=1 ");
	assert_plan_has("package_upgrade: true\nwrite_files: [{path: /etc/apt/sources.list}]",
			"script content=#!/bin/sh -e\napt-get --quiet update\nDEBIAN_FRONTEND=");
	assert_refused("package_upgrades: true", "Did you mean 'package_upgrade'?");
}

static void keys_that_ask_nothing_need_no_cloud_init(void **state)
{
	(void)state;
	assert_plan("ssh_import_id:\nssh_authorized_keys: []\napt: {}\nlocale: ''\nmounts: []\n"
		    "package_reboot_if_required: true\nfinal_message: up\ngrowpart: {mode: auto}",
		    "");
	assert_plan("users: [{name: u, ssh_import_id: , ssh-redirect-user: false, doas: []}]",
		    "user name=u create_groups=1 lock_passwd=1");
}

static void names_of_hosts_and_zones(void **state)
{
	(void)state;
	assert_plan("hostname: a.b.c", "hostname every_boot=1 name=a fqdn=a.b.c");
	assert_plan("fqdn: a.b.c", "hostname every_boot=1 name=a fqdn=a.b.c");
	assert_plan("hostname: x.y\nfqdn: a.b", "hostname every_boot=1 name=x.y fqdn=a.b");
	assert_plan("fqdn: a", "hostname every_boot=1 name=a fqdn=a");
	assert_refused("package_update: !!float 1", "with no tag");
	assert_refused("hostname: a b", "not a host's name");
	assert_refused("timezone: ../../etc/shadow", "not a time zone's name");
}

static void certificates_have_two_spellings(void **state)
{
	(void)state;
	assert_plan("ca-certs: {remove-defaults: true, trusted: [a, b]}",
		    "ca_certs remove_defaults=1 cert=a cert=b");
	assert_refused("ca_certs: {}\nca-certs: {}", "f:3: ca-certs: another spelling");
}

static void the_first_foreign_key_is_named(void **state)
{
	(void)state;
	assert_plan("runcmd: [a]\nmounts: [[a]]\nntp: {}\n---\n",
		    "delegate every_boot=1 key=mounts content=" CONFIG
		    "runcmd: [a]\nmounts: [[a]]\nntp: {}\n");
	assert_string_equal(plan_title(), "f:3: mounts");
	assert_plan_has("write_files: [{path: /f, source: u}]\nntp: {}",
			" key=write_files.source ");
	assert_plan_has("ssh_import_id: [gh:a]", " key=ssh_import_id ");
	assert_plan_has("ntp:", " key=ntp ");
	assert_plan_has("user: u", " key=user ");
}

static void slips_are_not_left_to_be_ignored(void **state)
{
	(void)state;
	assert_refused("runcmds: [a]", "f:2: runcmds: unknown key, which cloud-init would ignore\n"
				       "Did you mean 'runcmd'?");
	assert_refused("ntp: {}\nwrite-files: []", "Did you mean 'write_files'?");
	assert_refused("write_files: [{path: /f, permission: '0600'}]", "'permissions'?");
	assert_refused("hostname:h", "Put a space after 'hostname:'");
}

static void aliases_cannot_outgrow_a_message(void **state)
{
	AUTO(buf_free) struct buf yaml = { 0 };

	(void)state;
	buf_printf(&yaml, CONFIG "runcmd: [&a x%0*d, *a, *a, *a, *a, *a]", 500000, 0);
	assert_fails(plan_try(yaml.data), "f: the steps come to more than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps_are_in_cloud_inits_order),
		cmocka_unit_test(commands_share_one_script),
		cmocka_unit_test(arguments_that_cloud_init_would_change_need_quotes),
		cmocka_unit_test(packages_go_to_a_layer),
		cmocka_unit_test(apt_runs_at_boot_where_a_layer_would_not_do),
		cmocka_unit_test(an_upgrade_goes_to_a_layer_too),
		cmocka_unit_test(keys_that_ask_nothing_need_no_cloud_init),
		cmocka_unit_test(names_of_hosts_and_zones),
		cmocka_unit_test(certificates_have_two_spellings),
		cmocka_unit_test(the_first_foreign_key_is_named),
		cmocka_unit_test(slips_are_not_left_to_be_ignored),
		cmocka_unit_test(aliases_cannot_outgrow_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
