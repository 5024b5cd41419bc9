#include "tests/unit/support/test.h"

#include <asm/bootparam.h>

#include "images/build/kernel.h"

#define CONTENT "\177ELF kernel"
#define PAYLOAD_AT (2 * 512 + 16)

/* A legacy LZ4 frame with one block of 11 literals, then the unpacked length. */
static const char lz4_payload[] = "\x02\x21\x4c\x18\x0c\0\0\0\xb0" CONTENT "\x0b\0\0\0";

/* A gzip stream with one stored block. Its own trailer is the length. */
static const char gzip_payload[] =
	"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x0b\0\xf4\xff" CONTENT "\xd0\xe2\x37\x8a\x0b\0\0\0";

static void make_bzimage(struct buf *out, const char *payload, size_t len)
{
	const struct boot_params params = {
		.hdr = { .setup_sects = 1, .header = 0x53726448, .version = 0x020f,
		         .payload_offset = 16, .payload_length = len, },
	};

	buf_append(out, &params, PAYLOAD_AT);
	buf_append(out, payload, len);
}

static int unpack(const struct buf *bzimage, size_t len)
{
	AUTO(buf_free) struct buf elf = { 0 };

	if (kernel_unpack(cursor_over(bzimage->data, len), &elf, &test_err) < 0)
		return -1;
	assert_string_equal(elf.data, CONTENT);
	return 0;
}

static void payloads_are_unpacked(void **state)
{
	AUTO(buf_free) struct buf lz4 = { 0 };
	AUTO(buf_free) struct buf gzip = { 0 };

	(void)state;
	make_bzimage(&lz4, lz4_payload, sizeof(lz4_payload) - 1);
	assert_ok(unpack(&lz4, lz4.len));
	make_bzimage(&gzip, gzip_payload, sizeof(gzip_payload) - 1);
	assert_ok(unpack(&gzip, gzip.len));
}

static void every_truncation_is_refused(void **state)
{
	AUTO(buf_free) struct buf image = { 0 };

	(void)state;
	make_bzimage(&image, lz4_payload, sizeof(lz4_payload) - 1);
	for (size_t len = 0; len < image.len; len++)
		assert_int_equal(unpack(&image, len), -1);
}

static void damage_is_named(void **state)
{
	AUTO(buf_free) struct buf image = { 0 };

	(void)state;
	make_bzimage(&image, lz4_payload, sizeof(lz4_payload) - 1);
	image.data[PAYLOAD_AT + 9] = 'x';
	assert_fails(unpack(&image, image.len), "not an ELF file");
	image.data[image.len - 4]++;
	assert_fails(unpack(&image, image.len), "11 bytes instead of 12");
	image.data[image.len - 1] = 0x7f;
	assert_fails(unpack(&image, image.len), "claims to unpack");
	image.data[offsetof(struct boot_params, hdr.header)] = 0;
	assert_fails(unpack(&image, image.len), "not a bzImage");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(payloads_are_unpacked),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(damage_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
