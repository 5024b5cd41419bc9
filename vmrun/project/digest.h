/* Short, stable names for things that are too long to be one. */
#pragma once

#define DIGEST_HEX_LEN 16

/* The start of the SHA-256 of text, in hexadecimal. The caller frees it. */
char *digest_name(const char *text);
