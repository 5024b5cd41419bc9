/* Settings that must neither leak a login nor stop a launch. Nothing here opens a socket. */
#include "tests/unit/vmrun/task/network/rig.h"

static void npms_main_login_goes_to_no_other_server(void **state)
{
	(void)state;
	test_write(".npmrc",
		   "registry=https://main.test/\n_authToken=" SECRET "\n"
		   "@a:registry=https://a.test/npm/\n//a.test/files/:_authToken=${UNSET}\n");
	read_group("@npm");
	assert_field(&mirrors, "url", "https://main.test/|https://main.test/");
}

static void apt_and_go_send_no_login_in_the_clear_unasked(void **state)
{
	test_write(".netrc", "machine a.test login me password " SECRET "\n");
	setenv("GOPROXY", "http://a.test", 1);
	read_group("@go");
	assert_field(&mirrors, "login", "");

	set_up_apt(*state, "deb http://a.test/debian bookworm main\n", "");
	test_write("etc/apt/auth.conf", "machine a.test login me password " SECRET "\n");
	read_group("@apt");
	assert_field(&mirrors, "login", "");
	test_write("etc/apt/auth.conf", "machine http://a.test login me password " SECRET "\n");
	read_group("@apt");
	assert_field(&mirrors, "login", "|" BASIC);
}

static void a_known_token_in_a_path_is_refused(void **state)
{
	(void)state;
	setenv("PIP_CONFIG_FILE", "/dev/null", 1);
	setenv("OWN_TOKEN", SECRET "0123456789", 1);
	for (const char *const *url = ARGV("https://dl.cloudsmith.io/" SECRET "/a/b/python/simple/",
					   "https://pypi.anaconda.org/t/" SECRET "/a/simple",
					   "https://own.test/" SECRET "0123456789/simple");
	     *url; url++) {
		setenv("PIP_INDEX_URL", *url, 1);
		assert_refused("@pypi", "a token in its path");
	}
	setenv("VMRUN_MIRROR", "https://own.test/" SECRET "0123456789/debian", 1);
	assert_refused("@apt", "a token in its path");
	setenv("PIP_INDEX_URL", "https://dl.cloudsmith.io/public/a/b/python/simple/", 1);
	read_group("@pypi");
}

static void a_scope_that_cannot_be_used_leads_nowhere(void **state)
{
	(void)state;
	test_write(".npmrc", "@a:registry=${UNSET}\n@b:registry=\n");
	read_group("@npm");
	assert_true(allows("@npm", "registry.npmjs.org", 443));
	assert_files("@a:registry=https://left-out.invalid/\n|");
}

static void a_source_that_is_no_server_spoils_no_other(void **state)
{
	(void)state;
	setenv("GOPROXY", "file:///srv/go,https://a.test", 1);
	read_group("@go");
	assert_files("GOPROXY=file:///srv/go,https://a.test\n");

	setenv("PIP_CONFIG_FILE", "/dev/null", 1);
	setenv("PIP_INDEX_URL", "https://a.test", 1);
	setenv("PIP_EXTRA_INDEX_URL", "file:///srv/wheels /srv/more https://b.test", 1);
	read_group("@pypi");
	assert_field(&policy, "member", "@pypi a.test:443|@pypi b.test:443");

	test_write(".m2/settings.xml",
		   "<settings><profiles><profile><id>a</id><repositories><repository><id>b</id>"
		   "<url>s3://bucket</url></repository></repositories></profile></profiles>"
		   "<activeProfiles><activeProfile>a</activeProfile></activeProfiles></settings>");
	read_group("@maven");
	assert_field(&policy, "member",
		     "@maven repo.maven.apache.org:443|@maven repo1.maven.org:443");
}

static void a_gemrc_with_no_sources_may_hold_anything(void **state)
{
	(void)state;
	test_write(".gemrc", "gem: --no-document\ngem: --no-document\n");
	read_group("@gems");
	test_write(".gemrc", "--no-document\n");
	read_group("@gems");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		group_test(npms_main_login_goes_to_no_other_server),
		group_test(apt_and_go_send_no_login_in_the_clear_unasked),
		group_test(a_known_token_in_a_path_is_refused),
		group_test(a_scope_that_cannot_be_used_leads_nowhere),
		group_test(a_source_that_is_no_server_spoils_no_other),
		group_test(a_gemrc_with_no_sources_may_hold_anything),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
