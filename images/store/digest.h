/* The hash that names an image by what it is made from. */
#pragma once

#include "common/base/buf.h"

#define DIGEST_HEX_LEN 64

/* SHA-256, in hex. */
void digest_text(const struct buf *text, char hex[DIGEST_HEX_LEN + 1]);
