/* Random terminal output: whole sequences, and fragments that join into all sorts of others. */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"

void noise_append(struct buf *out, uint64_t *seed, size_t pieces);
