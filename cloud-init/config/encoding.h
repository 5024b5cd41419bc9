/* Base64 and gzip, as cloud-init reads them. Trusts no data. */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

bool cc_is_gzip(const struct buf *data);

/* These two decode data in place. */
int cc_decode_base64(struct buf *data, struct err *err);
/* err->code is EFBIG if the result is more than max_len bytes. */
int cc_inflate(struct buf *data, size_t max_len, struct err *err);

void cc_append_base64(struct buf *out, const struct buf *data);
