/* The headers of a request or a response, and which of them cross the broker. Trusts neither. */
#pragma once

#include <stdbool.h>

#include "common/base/strv.h"

/* The most that a request's or a response's head may hold. */
#define HEADERS_LEN_MAX (64 << 10)
#define HEADERS_COUNT_MAX 256

struct headers {
	struct strv names;
	struct strv values;
};

bool headers_is_name(const char *text, size_t len);

/* Adds a copy, less the space around the value. Returns false, and adds nothing, if malformed. */
bool headers_add(struct headers *headers, const char *name, size_t name_len, const char *value,
		 size_t value_len);

/* The first value of name, or NULL. */
const char *headers_get(const struct headers *headers, const char *name);

/* Whether any header of this name has item in its comma-separated list. */
bool headers_list(const struct headers *headers, const char *name, const char *item);

/* Whether every header of this name, if there is any, has just this value. */
bool headers_all_are(const struct headers *headers, const char *name, const char *value);

/* Whether name is about one connection or its framing, and so goes no further, either way. */
bool headers_is_hop(const struct headers *headers, const char *name);

/* Whether a guest's header goes to an upstream that takes its key in key_header. */
bool headers_reach_upstream(const struct headers *headers, const char *name,
			    const char *key_header);

/* Leaves only what cannot change how a judged JSON body is read, or for whom, and gives its type.
 */
void headers_settle(struct headers *headers);

void headers_free(struct headers *headers);
