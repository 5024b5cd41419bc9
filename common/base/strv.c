#include "common/base/strv.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/str.h"

void strv_push_owned(struct strv *list, char *text)
{
	if (list->len + 2 > list->cap) {
		list->cap = 2 * list->cap + 8;
		list->items = xreallocarray(list->items, list->cap, sizeof(*list->items));
	}
	list->items[list->len++] = text;
	list->items[list->len] = NULL;
}

void strv_push(struct strv *list, const char *text)
{
	strv_push_owned(list, xstrdup(text));
}

void strv_extend(struct strv *list, const char *const *texts)
{
	for (; *texts; texts++)
		strv_push(list, *texts);
}

void strv_split(struct strv *list, const char *data, size_t len, char separator)
{
	for (size_t start = 0; start < len;) {
		const char *end = memchr(data + start, separator, len - start);
		size_t piece = end ? (size_t)(end - data) - start : len - start;

		if (piece > 0)
			strv_push_owned(list, xstrndup(data + start, piece));
		start += piece + 1;
	}
}

char *strv_join(const struct strv *list, const char *separator)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < list->len; i++)
		buf_printf(&joined, "%s%s", i > 0 ? separator : "", list->items[i]);
	return buf_take(&joined);
}

char *strv_join_some(const struct strv *list, size_t max)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < list->len && i < max; i++)
		buf_printf(&joined, "%s%s", i > 0 ? ", " : "", list->items[i]);
	if (list->len > max)
		buf_printf(&joined, " and %zu more", list->len - max);
	return buf_take(&joined);
}

bool strv_contains(const struct strv *list, const char *text)
{
	for (size_t i = 0; i < list->len; i++)
		if (str_eq(list->items[i], text))
			return true;
	return false;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *list)
{
	if (list->len > 1)
		qsort(list->items, list->len, sizeof(*list->items), compare);
}

const char *const *strv_array(const struct strv *list)
{
	static const char *const empty[] = { NULL };

	return list->items ? (const char *const *)list->items : empty;
}

void strv_free(struct strv *list)
{
	for (size_t i = 0; i < list->len; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strv){ 0 };
}
