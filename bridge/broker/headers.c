#include "bridge/broker/headers.h"

#include <ctype.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/text/http.h"

/* A name that ends in '-' stands for all that start with it. */
static const char *const hop_names[] = {
	"connection", "content-length", "http2-settings",    "keep-alive", "proxy-",
	"te",         "trailer",        "transfer-encoding", "upgrade",    NULL,
};

static const char *const reserved_names[] = {
	/* The broker's own to set or to answer. */
	"host",
	"accept-encoding",
	"expect",
	/* Some servers let these stand in for the host, path or method that was checked. */
	"forwarded",
	"x-forwarded-",
	"x-original-url",
	"x-rewrite-url",
	"x-http-method",
	"x-http-method-override",
	"x-method-override",
	NULL,
};

static const char *const judged_names[] = {
	/* These could have the upstream read other bytes than were judged, or in another way. */
	"content-",
	/* With a key of the guest's own, the request could land in someone else's account. */
	"authorization",
	"api-key",
	"x-api-key",
	"x-goog-api-key",
	"cookie",
	NULL,
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

bool headers_is_name(const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (!isgraph((unsigned char)text[i]) || strchr("\"(),/:;<=>?@[\\]{}", text[i]))
			return false;
	return len > 0;
}

bool headers_add(struct headers *headers, const char *name, size_t name_len, const char *value,
		 size_t value_len)
{
	if (!headers_is_name(name, name_len) || !http_is_text(value, value_len))
		return false;
	while (value_len > 0 && is_blank(value[value_len - 1]))
		value_len--;
	for (; value_len > 0 && is_blank(*value); value_len--)
		value++;
	strv_push_owned(&headers->names, xstrndup(name, name_len));
	strv_push_owned(&headers->values, xstrndup(value, value_len));
	return true;
}

const char *headers_get(const struct headers *headers, const char *name)
{
	for (size_t i = 0; i < headers->names.len; i++)
		if (strcasecmp(headers->names.items[i], name) == 0)
			return headers->values.items[i];
	return NULL;
}

bool headers_list(const struct headers *headers, const char *name, const char *item)
{
	for (size_t i = 0; i < headers->names.len; i++)
		if (strcasecmp(headers->names.items[i], name) == 0 &&
		    http_list_has(headers->values.items[i], item))
			return true;
	return false;
}

bool headers_all_are(const struct headers *headers, const char *name, const char *value)
{
	for (size_t i = 0; i < headers->names.len; i++)
		if (strcasecmp(headers->names.items[i], name) == 0 &&
		    strcasecmp(headers->values.items[i], value) != 0)
			return false;
	return true;
}

/* Servers in the CGI tradition cannot tell '_' from '-'. */
static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

static bool matches(const char *name, const char *pattern)
{
	size_t i = 0;

	for (; pattern[i]; i++)
		if (fold(name[i]) != fold(pattern[i]))
			return false;
	return name[i] == '\0' || (i > 0 && pattern[i - 1] == '-');
}

static bool matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (matches(name, *patterns))
			return true;
	return false;
}

bool headers_is_hop(const struct headers *headers, const char *name)
{
	return matches_any(name, hop_names) || headers_list(headers, "connection", name);
}

bool headers_reach_upstream(const struct headers *headers, const char *name, const char *key_header)
{
	return !matches(name, key_header) && !matches_any(name, reserved_names) &&
	       !headers_is_hop(headers, name);
}

void headers_settle(struct headers *headers)
{
	struct headers kept = { 0 };

	for (size_t i = 0; i < headers->names.len; i++) {
		if (matches_any(headers->names.items[i], judged_names) ||
		    headers_is_hop(headers, headers->names.items[i]))
			continue;
		strv_push(&kept.names, headers->names.items[i]);
		strv_push(&kept.values, headers->values.items[i]);
	}
	strv_push(&kept.names, "Content-Type");
	strv_push(&kept.values, "application/json");
	headers_free(headers);
	*headers = kept;
}

void headers_free(struct headers *headers)
{
	strv_free(&headers->names);
	strv_free(&headers->values);
}
