#include <string.h>

#include "images/import/container.h"
#include "tests/unit/images/import/archives.h"
#include "tests/unit/support/test.h"

/* The JSON here has ' for ". Digests of the made-up algorithm "x" cannot be checked. */
#define CONFIG(machine, rest)                                                                      \
	"{'os':'linux','architecture':'" machine "','rootfs':{'diff_ids':['1','2']}" rest "}"
#define MANIFEST(config)                                                                           \
	"{'config':{'digest':'x:" config "'},'layers':[{'digest':'x:b'},{'digest':'x:a'}]}"
#define LAYERS "blobs/x/a=A", "blobs/x/b=BB"
#define DOCKER                                                                                     \
	"manifest.json=[{'Config':'c','Layers':['blobs/x/b','1/layer.tar']}]", LAYERS,             \
		"1/layer.tar>../blobs/x/a"

/* Checks that the layers are b and a, and that the variables are these. */
static int read_archive(const char *const *members, const char *const *expected_env)
{
	AUTO(strv_free) struct strv quoted = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	struct layers layers;
	size_t i;

	strv_extend(&quoted, members);
	for (i = 0; i < quoted.len; i++)
		for (char *quote = quoted.items[i]; (quote = strchr(quote, '\''));)
			*quote = '"';
	if (container_read(archive_of(strv_array(&quoted)), span_of("", 0).fd, &layers, &env,
			   &test_err) < 0)
		return -1;
	assert_int_equal(layers.len, 2);
	assert_int_equal(layers.items[0].len, 2);
	assert_int_equal(layers.items[1].len, 1);
	for (i = 0; expected_env && expected_env[i]; i++)
		assert_true(strv_contains(&env, expected_env[i]));
	assert_int_equal(env.len, i);
	return 0;
}

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): members are put together from pieces */
static void docker_archives_give_layers_and_variables(void **state)
{
	(void)state;
	assert_ok(read_archive(
		ARGV(DOCKER,
		     "c=" CONFIG("amd64", ",'config':{'Env':['A=b=c','HOME=/root','PATH=/x']}")),
		ARGV("A=b=c", "PATH=/x:/usr/bin")));
	assert_ok(read_archive(ARGV(DOCKER, "c=\xef\xbb\xbf" CONFIG("amd64", ",'config':null")),
			       NULL));
}

static void an_index_gives_its_plain_amd64_image(void **state)
{
	(void)state;
	assert_ok(read_archive(
		ARGV(LAYERS, "index.json={'manifests':[{'digest':'x:index'},{'digest':'x:plain'}]}",
		     "blobs/x/index={'manifests':["
		     "{'digest':'x:absent','platform':{'os':'linux','architecture':'arm64'}},"
		     "{'digest':'x:v3'},{'digest':'x:plain'}]}",
		     "blobs/x/v3=" MANIFEST("c3"), "blobs/x/plain=" MANIFEST("c"),
		     "blobs/x/c3=" CONFIG("amd64", ",'variant':'v3'"),
		     "blobs/x/c=" CONFIG("amd64", ",'config':{'Env':['A=1']}")),
		ARGV("A=1")));
}

static void faults_are_named(void **state)
{
	(void)state;
	assert_fails(read_archive(ARGV(DOCKER), NULL), "lacks 'c'");
	assert_fails(read_archive(ARGV(DOCKER, "c>c"), NULL), "lacks 'c'");
	assert_fails(read_archive(ARGV(DOCKER, "c={"), NULL), "'c' is not JSON");
	assert_fails(read_archive(ARGV(DOCKER, "c=" CONFIG("arm64", "")), NULL), "linux/arm64");
	assert_fails(read_archive(ARGV(DOCKER, "c={'os':'linux','architecture':'amd64'}"), NULL),
		     "lists 2 layers");
	assert_fails(
		read_archive(ARGV(DOCKER, "c=" CONFIG("amd64", ",'config':{'Env':['A']}")), NULL),
		"not NAME=VALUE");
	assert_fails(read_archive(ARGV("manifest.json=[]"), NULL), "holds no image");
	assert_fails(read_archive(ARGV("manifest.json=[{'Config':'c'},{'Config':'d'}]",
				       "c=" CONFIG("amd64", ""), "d=" CONFIG("amd64", ",'x':1")),
				  NULL),
		     "more than one image");
	assert_fails(read_archive(ARGV("index.json={'manifests':[{'digest':'sha256:00'}]}",
				       "blobs/sha256/00={}"),
				  NULL),
		     "does not match its digest");
	assert_fails(read_archive(ARGV("index.json={'manifests':[{'digest':'x:i'}]}",
				       "blobs/x/i>index.json"),
				  NULL),
		     "more than 256 manifests");
}
/* NOLINTEND(bugprone-suspicious-missing-comma) */

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(docker_archives_give_layers_and_variables),
		cmocka_unit_test(an_index_gives_its_plain_amd64_image),
		cmocka_unit_test(faults_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
