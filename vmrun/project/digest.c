#include "vmrun/project/digest.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <string.h>

#include "common/base/alloc.h"

char *digest_name(const char *text)
{
	char *hex = xcalloc(DIGEST_HEX_LEN + 1, 1);
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, strlen(text), (const uint8_t *)text);
	sha256_digest(&hash, sizeof(digest), digest);
	base16_encode_update(hex, DIGEST_HEX_LEN / 2, digest);
	return hex;
}
