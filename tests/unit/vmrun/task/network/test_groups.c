/* What each group stands for, given its tool's settings. Nothing here opens a socket. */
#include <sys/stat.h>

#include "tests/unit/vmrun/task/network/rig.h"

static void with_no_settings_each_stands_for_its_public_hosts(void **state)
{
	static const char *const cases[][3] = {
		{ "@cargo", "index.crates.io", "static.crates.io" },
		{ "@docker", "registry-1.docker.io", "production.cloudfront.docker.com" },
		{ "@gems", "rubygems.org", "index.rubygems.org" },
		{ "@github", "github.com", "release-assets.githubusercontent.com" },
		{ "@go", "proxy.golang.org", "sum.golang.org" },
		{ "@maven", "repo.maven.apache.org", "repo1.maven.org" },
		{ "@nix", "cache.nixos.org", "releases.nixos.org" },
		{ "@npm", "registry.npmjs.org", "registry.yarnpkg.com" },
		{ "@pypi", "pypi.org", "files.pythonhosted.org" },
	};

	(void)state;
	/* These hide the files in /etc of the machine that runs the test. */
	setenv("PIP_CONFIG_FILE", "/dev/null", 1);
	test_write(".docker/daemon.json", "");
	test_write(".gemrc", ":sources: []\n");
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		read_group(cases[i][0]);
		assert_true(allows(cases[i][0], cases[i][1], 443));
		assert_true(allows(cases[i][0], cases[i][2], 443));
		assert_false(allows(cases[i][0], cases[i][1], 22));
		assert_false(allows(cases[i][0], "example.com", 443));
		assert_int_equal(mirrors.body.len, 0);
	}
	assert_refused("@pip", "@npm and @pypi");
}

static void apt_stands_for_debians_mirrors(void **state)
{
	AUTO_FREE char *sources = NULL;

	test_write("etc/apt/auth.conf.d/a.conf",
		   "machine mirror.test/other login a password b\n"
		   "machine mirror.test/debian login me password " SECRET "\n");
	set_up_apt(*state,
		   "deb https://vendor.test/apt bookworm stable\n"
		   "deb https://mirror.test/debian bookworm main\n"
		   "deb http://near.test:8080/security bookworm-security main\n",
		   "Acquire::http::proxy \"http://me:word@proxy.test:3142\";\n"
		   "Acquire::Check-Valid-Until \"false\";\n"
		   "Acquire::http::Proxy::near.test \"DIRECT\";\n");
	read_group("@apt");
	assert_field(&policy, "member",
		     "@apt mirror.test:443 http://me:word@proxy.test:3142|@apt near.test:8080");
	assert_field(&mirrors, "login", "|" BASIC);
	assert_field(&mirrors, "proxy",
		     "http://me:word@proxy.test:3142|http://me:word@proxy.test:3142");
	sources = xasprintf("deb %s/debian/ trixie main|deb http://near.test:8080/security/ "
			    "trixie-security main",
			    msg_get(&mirrors, "local"));
	assert_field(&guest, "apt_source", sources);
	assert_field(&guest, "apt_conf", "Acquire::Check-Valid-Until \"false\";\n");

	set_up_apt(*state, "deb file:/srv/debian bookworm main\n", "");
	assert_refused("@apt", "cannot reach the source");
}

static void without_apt_the_mirror_is_named(void **state)
{
	(void)state;
	assert_refused("@apt", "VMRUN_MIRROR");
	setenv("VMRUN_MIRROR", "http://me:" SECRET "@mirror.test/debian", 1);
	read_group("@apt");
	assert_field(&policy, "member", "@apt mirror.test:80");
	assert_field(&mirrors, "url", "http://mirror.test/|http://mirror.test/debian/");
	assert_field(&mirrors, "login", "|" BASIC);
}

static void npm_stands_for_its_registry_and_its_scopes(void **state)
{
	(void)state;
	test_write("prefix/etc/npmrc",
		   "registry=https://global.test/\nproxy=http://proxy.test:8080\n");
	test_write(".npmrc",
		   "prefix=~/prefix\n; a comment\nnoproxy = .corp.test # another\n"
		   "@a:registry=\"https://a.corp.test/api/npm/\"\n"
		   "//a.corp.test/api/:_authToken=${TOKEN}\n//a.corp.test/files/:_authToken=other\n"
		   "@b:registry=https://b.corp.test/?token=" SECRET
		   "\n//b.corp.test/:_authToken=${UNSET}\n");
	setenv("TOKEN", SECRET, 1);
	read_group("@npm");
	assert_field(&policy, "member",
		     "@npm global.test:443 http://proxy.test:8080|@npm a.corp.test:443|@npm "
		     "b.corp.test:443");
	assert_field(&mirrors, "url",
		     "https://a.corp.test/|https://a.corp.test/api/npm/|https://a.corp.test/"
		     "|https://a.corp.test/files/");
	assert_field(&mirrors, "login", "|Bearer " SECRET "||Bearer other");
	assert_non_null(
		strstr(msg_get(&guest, "tool_text"), "@a:registry=https://a.corp.test/api/npm/\n"));

	test_write(".npmrc", "//own.test/:username=me\n//own.test/:_password=czNjcmV0\n");
	setenv("NPM_CONFIG_REGISTRY", "https://own.test", 1);
	read_group("@npm");
	assert_field(&mirrors, "login", "|" BASIC);
	setenv("NPM_CONFIG_REGISTRY", "ftp://me:" SECRET "@own.test", 1);
	assert_refused("@npm", "not an http or https URL");
}

static void a_login_for_publishing_is_not_lent(void **state)
{
	(void)state;
	test_write(".npmrc", "//registry.npmjs.org/:_authToken=" SECRET "\n");
	read_group("@npm");
	assert_int_equal(mirrors.body.len, 0);
	setenv("npm_config_@own:registry", "https://registry.npmjs.org/", 1);
	read_group("@npm");
	assert_field(&mirrors, "login", "|Bearer " SECRET);
}

static void pypi_stands_for_pips_indexes(void **state)
{
	(void)state;
	test_write(
		".config/pip/pip.conf",
		"\xef\xbb\xbf[install]\r\nindex_url: https://own.test/repo/simple\r\n"
		"[global]\r\nindex-url = https://loses.test\r\ntrusted-host=a.test\r\n"
		"extra-index-url =\r\n  http://a.test/simple\r\n# b\r\n\thttps://b.test:8443/\r\n");
	test_write(".netrc", "# machine own.test login a\nmachine other.test login a password b\n"
			     "macdef x\nmachine own.test login c\n\nmachine own.test\n login me\n "
			     "password \"" SECRET "\"\n"
			     "default login d password e\n");
	setenv("https_proxy", "http://proxy.test", 1);
	read_group("@pypi");
	assert_field(&policy, "member", "@pypi own.test:443|@pypi a.test:80|@pypi b.test:8443");
	assert_field(&mirrors, "url", "https://own.test/|https://own.test/repo/");
	assert_field(&mirrors, "login", "|" BASIC);
	assert_field(&mirrors, "proxy", "http://proxy.test|http://proxy.test");
	assert_files("[global]\nindex-url = $LOCAL/repo/simple\n"
		     "extra-index-url = http://a.test/simple https://b.test:8443/\ntrusted-host = "
		     "a.test\n|"
		     "index-url = \"$LOCAL/repo/simple\"\n"
		     "extra-index-url = [\"http://a.test/simple\", \"https://b.test:8443/\"]\n"
		     "allow-insecure-host = [\"a.test\"]\n");

	setenv("PIP_INDEX_URL", "https://me:%733cret@env.test/", 1);
	read_group("@pypi");
	assert_field(&mirrors, "url", "https://env.test/|https://env.test/");
	assert_field(&mirrors, "login", "|" BASIC);

	test_write(".config/pip/pip.conf", "index-url = https://me:" SECRET "@own.test\n");
	assert_refused("@pypi", "pip.conf:1: expected [SECTION]");
}

static void without_pips_settings_uvs_count(void **state)
{
	(void)state;
	setenv("PIP_CONFIG_FILE", "/dev/null", 1);
	test_write(".config/uv/uv.toml",
		   "[[index]]\nurl = 'https://own.test/'\ndefault = true\n"
		   "[[index]]\nurl = 'https://tied.test/'\nexplicit = true\n");
	setenv("UV_INDEX", "more=https://more.test/", 1);
	read_group("@pypi");
	assert_field(&policy, "member", "@pypi own.test:443|@pypi more.test:443");

	test_write("uv/uv.toml", "index-url = 'https://loses.test/'\n"
				 "pip.extra-index-url = ['https://system.test/']\n");
	test_write(".config/uv/uv.toml",
		   "extra-index-url = ['https://old.test/']\n"
		   "[[index]]\nurl = 'https://own.test/'\ndefault = true\n"
		   "[[index]]\nname = 'my-own'\nurl = 'https://named.test/a/simple'\n");
	setenv("UV_INDEX_MY_OWN_USERNAME", "me", 1);
	setenv("UV_INDEX_MY_OWN_PASSWORD", SECRET, 1);
	read_group("@pypi");
	assert_field(&policy, "member",
		     "@pypi own.test:443|@pypi more.test:443|@pypi named.test:443|"
		     "@pypi old.test:443|@pypi system.test:443");
	assert_field(&mirrors, "url", "https://named.test/|https://named.test/a/");
	assert_field(&mirrors, "login", "|" BASIC);
}

static void a_mirror_on_loopback_is_reached_only_through_the_broker(void **state)
{
	(void)state;
	setenv("GOPROXY", "https://localhost:8443/go", 1);
	setenv("GOSUMDB", "off", 1);
	setenv("https_proxy", "http://proxy.test", 1);
	read_group("@go");
	assert_field(&policy, "member", "");
	assert_field(&mirrors, "proxy", "");
	assert_field(&guest, "mirror_port", "8443");
	assert_files("GOPROXY=http://localhost:8443/go\nGOSUMDB=off\n");
}

static void go_stands_for_its_proxies(void **state)
{
	(void)state;
	test_write(".config/go/env", "GOPROXY=https://me:" SECRET "@a.test/go|b.test,direct\n"
				     "GOPRIVATE=*.corp.test\nGOSUMDB=sums.test+key\n");
	read_group("@go");
	assert_field(&policy, "member", "@go a.test:443|@go b.test:443|@go sums.test:443");
	assert_files("GOPROXY=$LOCAL/go|https://"
		     "b.test,direct\nGOSUMDB=sums.test+key\nGOPRIVATE=*.corp.test\n");
	setenv("GOPROXY", "ftp://a.test/go", 1);
	assert_refused("@go", "GOPROXY: it is not an http");
}

static void cargo_keeps_the_names_of_its_sources(void **state)
{
	(void)state;
	test_write(".cargo/config.toml",
		   "source.crates-io.replace-with = 'next'\nsource.next.replace-with = 'my-own'\n"
		   "[registries]\nmy-own.index = 'sparse+https://own.test/cargo/index/'\n");
	test_write(".cargo/credentials.toml",
		   "[registry]\ntoken = 'publishes'\n[registries.my-own]\ntoken = 'old'\n");
	setenv("CARGO_REGISTRIES_MY_OWN_TOKEN", SECRET, 1);
	read_group("@cargo");
	assert_field(&policy, "member", "@cargo own.test:443");
	assert_field(&mirrors, "url",
		     "https://own.test/|https://own.test/cargo/|https://own.test/|https://own.test/"
		     "cargo/");
	assert_field(&mirrors, "login", "|" SECRET "||" SECRET);
	assert_files("[source.vmrun-0]\nregistry = \"sparse+$LOCAL/cargo/index/\"\n"
		     "[source.crates-io]\nreplace-with = \"vmrun-0\"\n"
		     "[registries.\"my-own\"]\nindex = \"sparse+https://own.test/cargo/index/\"\n"
		     "[source.vmrun-1]\nregistry = \"sparse+https://own.test/cargo/index/\"\n"
		     "replace-with = \"vmrun-0\"\n");

	test_write(".cargo/config.toml",
		   "source.crates-io.replace-with = 'v'\nsource.v.directory = 'v'\n");
	assert_refused("@cargo", "replaced with 'v'");
	test_write(".cargo/config.toml", "source.crates-io.replace-with = 'crates-io'\n");
	assert_refused("@cargo", "in a circle");
	test_write(".cargo/config.toml", "\ntoken = " SECRET "\n");
	assert_refused("@cargo", "config.toml:2: this is not valid TOML");
}

#define SETTINGS(password, rest)                                                                   \
	"<settings xmlns='http://maven.apache.org/SETTINGS/1.2.0'><servers><server><id>own</id>"   \
	"<username>me</username><password>" password "</password></server></servers>" rest         \
	"</settings>"
#define MIRROR(of)                                                                                 \
	"<mirrors><mirror><id>own</id><mirrorOf>" of                                               \
	"</mirrorOf><url> https://own.test/m2 </url></mirror></mirrors>"

static void maven_stands_for_its_mirrors_and_active_profiles(void **state)
{
	(void)state;
	setenv("WORD", SECRET, 1);
	test_write(".m2/settings.xml",
		   SETTINGS("${env.WORD}",
			    MIRROR("*,!more") "<profiles><profile><id>on</id><repositories>"
					      "<repository><id>more</id><url>https://more.test</"
					      "url></repository>"
					      "<repository><id>hidden</id><url>http://hidden.test</"
					      "url></repository></repositories></profile>"
					      "<profile><id>off</"
					      "id><repositories><repository><id>more</"
					      "id><url>https://off.test</url>"
					      "</repository></repositories></profile></profiles>"
					      "<activeProfiles><activeProfile>on</activeProfile></"
					      "activeProfiles>"));
	read_group("@maven");
	assert_field(&policy, "member", "@maven own.test:443|@maven more.test:443");
	assert_field(&mirrors, "login", "|" BASIC);
	assert_non_null(strstr(msg_get(&guest, "tool_text"), "<url>https://more.test</url>"));

	test_write(".m2/settings.xml", SETTINGS(SECRET, MIRROR("other")));
	read_group("@maven");
	assert_true(allows("@maven", "repo.maven.apache.org", 443));
	test_write(".m2/settings.xml", SETTINGS("{" SECRET "}", MIRROR("*")));
	assert_refused("@maven", "encrypted");
	test_write(".m2/settings.xml", SETTINGS(SECRET, "<mirrors>"));
	assert_refused("@maven", "settings.xml:1: this is not valid XML");
}

static void gem_and_bundler_follow_each_other(void **state)
{
	(void)state;
	test_write(".gemrc", ":sources: []\n");
	test_write(".bundle/config",
		   "---\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://my-gems.test/a\"\n"
		   "BUNDLE_MY___GEMS__TEST: \"me:" SECRET "\"\n");
	read_group("@gems");
	assert_field(&policy, "member", "@gems my-gems.test:443");
	assert_field(&mirrors, "login", "|" BASIC);
	assert_files(":sources:\n- \"$LOCAL/a\"\n|BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: "
		     "\"$LOCAL/a\"\n");

	test_write(".bundle/config", "");
	test_write(".gemrc", "---\n:sources:\n- https://me:" SECRET "@own.test/\n");
	read_group("@gems");
	assert_files(":sources:\n- \"$LOCAL/\"\n|BUNDLE_MIRROR__HTTPS://OWN__TEST/: \"$LOCAL/\"\n"
		     "BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"$LOCAL/\"\n");
}

static void docker_stands_for_its_mirrors(void **state)
{
	(void)state;
	test_write(".config/docker/daemon.json",
		   "{\"registry-mirrors\": [\"https://own.test\"], \"debug\": true,"
		   "\"insecure-registries\": [\"near.test:5000\", \"10.0.0.0/8\"]}");
	test_write(".docker/config.json",
		   "{\"auths\": {\"https://own.test/v1/\": {\"auth\": \"bWU6czNjcmV0\"}}}");
	read_group("@docker");
	assert_field(&policy, "member", "@docker own.test:443|@docker near.test:5000");
	assert_field(&mirrors, "url", "https://own.test/|https://own.test/v2/");
	assert_field(&mirrors, "login", "|" BASIC);
	assert_files("{\"registry-mirrors\": [\"$LOCAL\"], \"insecure-registries\": "
		     "[\"near.test:5000\", \"10.0.0.0/8\"]}");

	test_write(".docker/config.json", "{\"credHelpers\": {\"own.test\": \"own\"}}");
	assert_refused("@docker", "docker-credential-own");
	test_write("docker-credential-own",
		   "#!/bin/sh\nread -r server\n"
		   "echo '{\"Username\": \"<token>\", \"Secret\": \"" SECRET " '$1 $server'\"}'\n");
	assert_ok(chmod("docker-credential-own", 0755));
	read_group("@docker");
	assert_field(&mirrors, "refresh_token", "|" SECRET " get own.test");

	test_write(".config/docker/daemon.json", "{\"registry-mirrors\": \"https://own.test\"}");
	assert_refused("@docker", "must be a list of strings");
}

static void nix_stands_for_its_substituters(void **state)
{
	(void)state;
	test_write(
		"nix.conf",
		"extra-substituters = https://dropped.test\ninclude more.conf\n!include missing\n");
	test_write("more.conf", "substituters = https://own.test?priority=1 # comment\n");
	test_write("netrc", "machine own.test password " SECRET " login me\n");
	setenv("NIX_CONFIG",
	       "extra-substituters = https://b.test\nextra-trusted-public-keys = b:key", 1);
	read_group("@nix");
	assert_field(&policy, "member", "@nix own.test:443|@nix b.test:443");
	assert_field(&mirrors, "login", "|" BASIC);
	assert_files("substituters = $LOCAL?priority=1 https://b.test\nextra-trusted-public-keys = "
		     " b:key\n");
	test_write("more.conf", "include nix.conf\n");
	assert_refused("@nix", "files are included");
}

static void github_may_be_an_enterprises(void **state)
{
	(void)state;
	setenv("GH_HOST", "git.corp.test", 1);
	read_group("@github");
	assert_true(allows("@github", "git.corp.test", 443));
	assert_true(allows("@github", "codeload.git.corp.test", 443));
	assert_false(allows("@github", "github.com", 443));
}

static void a_file_that_cannot_be_read_is_no_empty_one(void **state)
{
	static const char *const cases[][2] = {
		{ "@cargo", ".cargo/config.toml/a" },
		{ "@docker", ".docker/daemon.json/a" },
		{ "@gems", ".gemrc/a" },
		{ "@go", ".config/go/env/a" },
		{ "@maven", ".m2/settings.xml/a" },
		{ "@nix", "nix.conf/a" },
		{ "@npm", ".npmrc/a" },
		{ "@pypi", ".pip/pip.conf/a" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		test_write(cases[i][1], "");
		assert_refused(cases[i][0], "Is a directory");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		group_test(with_no_settings_each_stands_for_its_public_hosts),
		group_test(apt_stands_for_debians_mirrors),
		group_test(without_apt_the_mirror_is_named),
		group_test(npm_stands_for_its_registry_and_its_scopes),
		group_test(a_login_for_publishing_is_not_lent),
		group_test(pypi_stands_for_pips_indexes),
		group_test(without_pips_settings_uvs_count),
		group_test(a_mirror_on_loopback_is_reached_only_through_the_broker),
		group_test(go_stands_for_its_proxies),
		group_test(cargo_keeps_the_names_of_its_sources),
		group_test(maven_stands_for_its_mirrors_and_active_profiles),
		group_test(gem_and_bundler_follow_each_other),
		group_test(docker_stands_for_its_mirrors),
		group_test(nix_stands_for_its_substituters),
		group_test(github_may_be_an_enterprises),
		group_test(a_file_that_cannot_be_read_is_no_empty_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
