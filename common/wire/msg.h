/*
 * Messages, between host and guest and among host processes. Trusts no sender.
 *
 * On the wire: the body's length and the type, each 32 bits big-endian, then the body. A body is
 * raw bytes or a run of "key=value" fields that each end in NUL. A key may repeat, to form a list.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buf.h"
#include "common/base/cursor.h"
#include "common/base/strv.h"

#define MSG_HEADER_LEN 8
#define MSG_BODY_MAX (4 << 20)

/* Types that every protocol shares. Each numbers its own from MSG_FIRST_FREE or later. */
enum {
	MSG_DONE = 1, /* a request succeeded; fields depend on the request */
	MSG_FAILED,   /* error: why it did not */
	MSG_FIRST_FREE = 16,
};

struct msg {
	uint32_t type;
	struct buf body;
};

void msg_add(struct msg *msg, const char *key, const char *value);
void msg_add_u64(struct msg *msg, const char *key, uint64_t value);
void msg_add_list(struct msg *msg, const char *key, const char *const *values);

/* The first value of key, which lives as long as the body does, or NULL. */
const char *msg_get(const struct msg *msg, const char *key);
/* The same as a number; fallback if it is absent or no number. */
uint64_t msg_get_u64(const struct msg *msg, const char *key, uint64_t fallback);
/* Appends every value of key. */
void msg_get_list(const struct msg *msg, const char *key, struct strv *values);
/* The index-th value of key, or an empty string. The caller frees it. */
char *msg_dup_nth(const struct msg *msg, const char *key, size_t index);

/* Makes msg a MSG_FAILED. */
void msg_set_failed(struct msg *msg, const struct err *cause);
/* Returns 0 if msg has the expected type; otherwise -1, with the peer's reason if it gave one. */
int msg_expect(const struct msg *msg, uint32_t type, struct err *err);

void msg_encode(struct buf *out, uint32_t type, const void *body, size_t len);

/* Returns 1 and consumes a header, 0 if more bytes are needed, or -1. */
int msg_parse_header(struct cursor *in, uint32_t *type, uint32_t *len, struct err *err);
/* Returns 1 and consumes a message, which replaces *out; 0 if more bytes are needed; or -1. */
int msg_parse(struct cursor *in, struct msg *out, struct err *err);

void msg_free(struct msg *msg);
