#include "bridge/hide/secret_names.h"
#include "common/base/strv.h"
#include "tests/unit/support/test.h"

static void check_all(const char *const *paths, bool secret)
{
	for (; *paths; paths++)
		if (hide_is_secret_path(*paths) != secret)
			fail_msg("%s is judged wrongly", *paths);
}

static void knows_secrets_at_any_depth(void **state)
{
	(void)state;
	check_all(ARGV(".env", "a/b/.env.local", ".envrc", ".ENV", "id_ed25519", "tls/server.key",
		       ".ssh/", ".ssh/id_rsa.pub", "a/.aws/.env.example", "a/b/.docker/config.json",
		       ".config/gh/hosts.yml", ".netrc", ".npmrc", ".git-credentials"),
		  true);
}

static void leaves_the_rest(void **state)
{
	(void)state;
	check_all(ARGV("", "/", "env", "a/.env.example", ".env.local.sample", "id_rsa.pub", "key.c",
		       "ssh/config", "config.json", ".docker/a/config.json", "my.env/a", "a/gh"),
		  false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(knows_secrets_at_any_depth),
		cmocka_unit_test(leaves_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
