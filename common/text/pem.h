/* Picks certificates out of PEM text, which may hold private keys as well. */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"

/* Adds each CERTIFICATE block that the list lacks. One with more in it than base64 is left out. */
void pem_add_certificates(struct strv *certificates, const char *text);

/* Appends the certificates from index first on. */
void pem_join(struct buf *out, const struct strv *certificates, size_t first);
