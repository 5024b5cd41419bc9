#include "images/store/digest.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

void digest_text(const struct buf *text, char hex[DIGEST_HEX_LEN + 1])
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx sha;

	sha256_init(&sha);
	sha256_update(&sha, text->len, (const uint8_t *)buf_str(text));
	sha256_digest(&sha, sizeof(digest), digest);
	base16_encode_update(hex, sizeof(digest), digest);
	hex[DIGEST_HEX_LEN] = '\0';
}
