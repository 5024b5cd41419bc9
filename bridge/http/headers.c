#include "bridge/http/headers.h"

#include <ctype.h>
#include <string.h>

#include "common/base/alloc.h"

static const char *const hop_by_hop_names[] = {
	"connection", "content-length", "http2-settings",    "keep-alive", "proxy-",
	"te",         "trailer",        "transfer-encoding", "upgrade",    NULL,
};

bool headers_is_name(const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (!isgraph((unsigned char)text[i]) || strchr("\"(),/:;<=>?@[\\]{}", text[i]))
			return false;
	return len > 0;
}

bool headers_is_value(const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (iscntrl((unsigned char)text[i]) && text[i] != '\t')
			return false;
	return true;
}

bool headers_add(struct headers *headers, struct cursor name, struct cursor value)
{
	const char *text = value.at;
	size_t len = value.left;

	if (!headers_is_name(name.at, name.left) || !headers_is_value(text, len))
		return false;
	while (len > 0 && isblank((unsigned char)text[len - 1]))
		len--;
	for (; len > 0 && isblank((unsigned char)*text); len--)
		text++;
	strv_push_owned(&headers->names, xstrndup(name.at, name.left));
	strv_push_owned(&headers->values, xstrndup(len > 0 ? text : "", len));
	return true;
}

static bool is_named(const struct headers *headers, size_t index, const char *name)
{
	return strcasecmp(headers->names.items[index], name) == 0;
}

const char *headers_get(const struct headers *headers, const char *name)
{
	for (size_t i = 0; i < headers->names.len; i++)
		if (is_named(headers, i, name))
			return headers->values.items[i];
	return NULL;
}

size_t headers_count(const struct headers *headers, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < headers->names.len; i++)
		count += is_named(headers, i, name);
	return count;
}

static bool list_has(const char *list, const char *item)
{
	size_t item_len = strlen(item);

	while (*list) {
		size_t len = strcspn(list, ", \t");

		if (len == item_len && strncasecmp(list, item, len) == 0)
			return true;
		list += len + (list[len] != '\0');
	}
	return false;
}

bool headers_has_item(const struct headers *headers, const char *name, const char *item)
{
	for (size_t i = 0; i < headers->names.len; i++)
		if (is_named(headers, i, name) && list_has(headers->values.items[i], item))
			return true;
	return false;
}

bool headers_all_are(const struct headers *headers, const char *name, const char *value)
{
	for (size_t i = 0; i < headers->names.len; i++)
		if (is_named(headers, i, name) && strcasecmp(headers->values.items[i], value) != 0)
			return false;
	return true;
}

static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

static bool name_matches(const char *name, const char *pattern)
{
	size_t i = 0;

	for (; pattern[i]; i++)
		if (fold(name[i]) != fold(pattern[i]))
			return false;
	return name[i] == '\0' || (i > 0 && pattern[i - 1] == '-');
}

bool headers_name_matches(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (name_matches(name, *patterns))
			return true;
	return false;
}

bool headers_is_hop_by_hop(const struct headers *headers, const char *name)
{
	return headers_name_matches(name, hop_by_hop_names) ||
	       headers_has_item(headers, "connection", name);
}

void headers_free(struct headers *headers)
{
	strv_free(&headers->names);
	strv_free(&headers->values);
}
