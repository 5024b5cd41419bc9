/* Git's own packs pass however they are cut up, and no object's claimed size is believed. */
#include "bridge/git/pack_limits.h"
#include "common/limits/limits.h"
#include "common/os/file.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

#define HEADER_LEN 12
#define BLOB 3
#define TREE 2
#define OFFSET_DELTA 6

/* Feeds a whole pack in pieces of random sizes. Returns the first verdict other than 0, or 0. */
static int feed(const struct buf *pack, uint64_t *seed, size_t *left)
{
	AUTO(pack_limits_free) struct pack_limits limits = { 0 };
	struct cursor rest = cursor_over(pack->data + HEADER_LEN - 4, pack->len - HEADER_LEN + 4);
	struct cursor piece;
	uint32_t count = 0;
	int verdict;

	assert_true(cursor_be32(&rest, &count));
	verdict = pack_limits_start(&limits, count, &test_err);
	while (verdict == 0 && rest.left > 0) {
		size_t len = 1 + test_random(seed, 40);

		cursor_bytes(&rest, MIN(len, rest.left), &piece);
		verdict = pack_limits_feed(&limits, piece, &test_err);
	}
	*left = rest.left;
	return verdict;
}

static void make_pack(const char *option, struct buf *pack)
{
	AUTO_FREE char *path =
		xasprintf("repo/out-%s.pack", test_git_input("repo", "HEAD\n", "pack-objects", "-q",
							     "--revs", option, "out"));

	assert_ok(file_read(path, MIB, pack, &test_err));
}

static void it_finds_the_end_of_real_packs_and_survives_damaged_ones(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };
	uint64_t seed = 1;
	size_t left;

	(void)state;
	test_git_init("repo");
	test_git_commit("repo", "empty", "");
	for (int i = 0; i < 4; i++) {
		for (int line = 0; line < 9000; line++)
			buf_printf(&text, "line %d\n", i);
		test_git_commit("repo", "file", text.data);
	}
	for (const char *const *option = ARGV("--delta-base-offset", "--no-delta-base-offset");
	     *option; option++) {
		AUTO(buf_free) struct buf pack = { 0 };

		make_pack(*option, &pack);
		for (int round = 0; round < 200; round++) {
			char *victim = pack.data + test_random(&seed, pack.len);
			char before = *victim;

			assert_int_equal(feed(&pack, &seed, &left), 1);
			assert_int_equal(left, 0);
			*victim = (char)test_random(&seed, 256);
			assert_in_range(feed(&pack, &seed, &left) + 1, 0, 2);
			*victim = before;
		}
	}
}

/* Feeds count objects that each claim a size, and hold content. */
static int feed_claims(int count, int type, uint64_t claim, const char *content, size_t len)
{
	AUTO(pack_limits_free) struct pack_limits limits = { 0 };
	uint8_t object[128] = { type << 4 | (claim & 15) };
	uLongf room = sizeof(object) / 2;
	size_t at = 0;
	int verdict = pack_limits_start(&limits, count, &test_err);

	for (claim >>= 4; claim > 0; claim >>= 7) {
		object[at++] |= 0x80;
		object[at] = claim & 0x7f;
	}
	at += type == OFFSET_DELTA ? 2 : 1;
	assert_int_equal(compress(object + at, &room, (const Bytef *)content, len), Z_OK);
	while (verdict == 0 && count-- > 0)
		verdict = pack_limits_feed(&limits, cursor_over(object, at + room), &test_err);
	return verdict;
}

static void claims_are_judged_before_content_and_then_enforced(void **state)
{
	static const char makes_1g[] = "\x01\x80\x80\x80\x80\x04";
	static const char makes_4g[] = "\x01\x80\x80\x80\x80\x10";

	(void)state;
	assert_int_equal(feed_claims(1, BLOB, 3, "abc", 3), 0);
	assert_fails(feed_claims(1, BLOB, 2, "abc", 3), "malformed");
	assert_fails(feed_claims(1, BLOB, 4, "abc", 3), "malformed");
	assert_fails(feed_claims(1, BLOB, UINT64_MAX, "", 0), "malformed");
	assert_fails(feed_claims(1, BLOB, 2 * GIB + 1, "", 0), "limit file-size=2G");
	assert_fails(feed_claims(1, TREE, 33 * MIB, "", 0), "larger than 32M");
	assert_fails(feed_claims(2000001, BLOB, 0, "", 0), "limit objects=");
	assert_fails(feed_claims(1, OFFSET_DELTA, 6, makes_4g, 6), "limit file-size=2G");
	assert_int_equal(feed_claims(15, OFFSET_DELTA, 6, makes_1g, 6), 0);
	assert_fails(feed_claims(16, OFFSET_DELTA, 6, makes_1g, 6), "limit inflated-size=16G");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(it_finds_the_end_of_real_packs_and_survives_damaged_ones),
		cmocka_unit_test(claims_are_judged_before_content_and_then_enforced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
