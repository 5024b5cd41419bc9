/* What every fuzz target includes: its two entry points, checks, and ways to read an input. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"

/* Each target defines these. The first calls fuzz_seed() for each input to start from. */
void fuzz_make_seeds(void);
void fuzz_one(struct cursor input);

void fuzz_seed(const void *data, size_t len);
#define FUZZ_SEED(literal) fuzz_seed(literal, sizeof(literal) - 1)

/* A property that must hold, whatever the input. libFuzzer keeps an input that breaks one. */
#define require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* These never fail: an input that has run out goes on in zeros, or gives fewer bytes. */
void fuzz_fill(struct cursor *input, void *out, size_t len);
uint8_t fuzz_u8(struct cursor *input);
uint16_t fuzz_u16(struct cursor *input);
struct cursor fuzz_bytes(struct cursor *input, size_t len);
struct cursor fuzz_until(struct cursor *input, char delimiter);

/* The bytes up to their first NUL, as a string that the caller frees. */
char *fuzz_string(struct cursor bytes);

/* How many descriptors are open. The same after an input as before, unless it leaks one. */
size_t fuzz_open_fds(void);

bool fuzz_same(const struct buf *a, const struct buf *b);

/* Whether text is valid UTF-8 with no control character, other than those in allowed. */
bool fuzz_is_printable(const char *text, const char *allowed);
