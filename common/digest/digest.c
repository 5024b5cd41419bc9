#include "common/digest/digest.h"

#include <assert.h>
#include <nettle/base16.h>

void digest_finish(struct sha256_ctx *hash, uint8_t digest[SHA256_DIGEST_SIZE])
{
#ifdef NETTLE_DIGEST_TAKES_LENGTH
	sha256_digest(hash, SHA256_DIGEST_SIZE, digest);
#else
	sha256_digest(hash, digest);
#endif
}

void digest_hex(const void *data, size_t len, char *hex, size_t hex_len)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx hash;

	assert(hex_len % 2 == 0 && hex_len <= DIGEST_HEX_LEN);
	sha256_init(&hash);
	if (len > 0)
		sha256_update(&hash, len, data);
	digest_finish(&hash, digest);
	base16_encode_update(hex, hex_len / 2, digest);
	hex[hex_len] = '\0';
}
