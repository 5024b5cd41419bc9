/*
 * The check that a pack passes on its way to git. The input is a count of objects, a byte that says
 * how the pack is cut up, and what follows the pack's header. The cut must not change the verdict.
 */
#include <git2.h>

#include "bridge/git/pack_limits.h"
#include "common/limits/limits.h"
#include "tests/fuzz/fuzz.h"

static int weigh(struct cursor pack, uint8_t objects, size_t piece_len, uint64_t *inflated_bytes)
{
	AUTO(pack_limits_free) struct pack_limits limits;
	struct err err;
	int status = pack_limits_start(&limits, objects, &err);

	while (status == 0 && pack.left > 0)
		status = pack_limits_feed(&limits, fuzz_bytes(&pack, piece_len), &err);
	if (status < 0)
		require(fuzz_is_printable(err.text, "\n"));
	else
		require(limits.inflated_bytes <= limit_get(LIMIT_INFLATED_SIZE));
	if (status > 0)
		require(limits.objects_left == 0 && limits.content_left == 0);
	*inflated_bytes = limits.inflated_bytes;
	return status;
}

void fuzz_one(struct cursor input)
{
	uint8_t objects = fuzz_u8(&input);
	size_t piece_len = 1 + fuzz_u8(&input);
	uint64_t whole, in_pieces;
	int status = weigh(input, objects, SIZE_MAX, &whole);

	require(weigh(input, objects, piece_len, &in_pieces) == status);
	require(status < 0 || whole == in_pieces);
}

/* content is under 16 bytes, so that its length fits beside the type. */
static void add_object(struct buf *pack, git_object_t type, const char *base, const char *content)
{
	Bytef packed[64];
	uLongf len = sizeof(packed);

	require(compress(packed, &len, (const Bytef *)content, strlen(content)) == Z_OK);
	buf_append(pack, &(uint8_t){ type << 4 | strlen(content) }, 1);
	buf_puts(pack, base);
	buf_append(pack, packed, len);
}

void fuzz_make_seeds(void)
{
	static const char hash[] = "01234567890123456789";
	AUTO(buf_free) struct buf seed = { 0 };

	buf_puts(&seed, "\3\4");
	add_object(&seed, GIT_OBJECT_BLOB, "", "a file");
	add_object(&seed, GIT_OBJECT_OFS_DELTA, "\x81\1", "\6\xff\xff\xff\x7f");
	add_object(&seed, GIT_OBJECT_REF_DELTA, hash, "\6\1\1a");
	buf_puts(&seed, hash);
	fuzz_seed(seed.data, seed.len);
}
