/* The headers of an HTTP request or response. Names compare in any case. Trusts no sender. */
#pragma once

#include <stdbool.h>

#include "common/base/cursor.h"
#include "common/base/strv.h"

/* Limits on a head: the first line and the headers of a request or a response. */
#define HTTP_HEAD_MAX (64 << 10)
#define HTTP_HEADERS_MAX 256

struct headers {
	struct strv names;
	struct strv values;
};

bool headers_is_name(const char *text, size_t len);

/* Whether text has no control character but tabs, and so cannot end its line. */
bool headers_is_value(const char *text, size_t len);

/* Adds a copy, with the value trimmed. Returns false, and adds nothing, if either is malformed. */
bool headers_add(struct headers *headers, struct cursor name, struct cursor value);

/* The first value of name, or NULL. */
const char *headers_get(const struct headers *headers, const char *name);
size_t headers_count(const struct headers *headers, const char *name);

/* Whether any header of this name has item in its list, such as "keep-alive, Upgrade". */
bool headers_has_item(const struct headers *headers, const char *name, const char *item);

/* Whether every header of this name, if there is any, has just this value. */
bool headers_all_are(const struct headers *headers, const char *name, const char *value);

/*
 * Whether name is among patterns, where "proxy-" stands for every name that starts so. '_' counts
 * as '-', since servers in the CGI tradition cannot tell them apart.
 */
bool headers_name_matches(const char *name, const char *const *patterns);

/* Whether name is about one connection or its framing, so that a proxy must not pass it on. */
bool headers_is_hop_by_hop(const struct headers *headers, const char *name);

void headers_free(struct headers *headers);
