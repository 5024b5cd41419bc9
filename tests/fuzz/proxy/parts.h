/* The readers of a guest's network bytes. They get them piece_len at a time. */
#pragma once

#include "common/base/cursor.h"

void fuzz_egress(struct cursor input, size_t piece_len);
void fuzz_hello(struct cursor input, size_t piece_len);
void fuzz_broker(struct cursor input, size_t piece_len);
void fuzz_mirror(struct cursor input);
