#include "images/guest/save/ref_list.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/str.h"

struct oid oid_parse(const char *text)
{
	struct oid oid = { 0 };

	if (str_hex_len(text) == OID_HEX_LEN && strspn(text, "0") != OID_HEX_LEN)
		memcpy(oid.hex, text, OID_HEX_LEN);
	return oid;
}

void ref_list_add(struct ref_list *list, const char *name, const char *oid)
{
	struct ref ref = { .name = xstrdup(name), .oid = oid_parse(oid) };

	list->items = xreallocarray(list->items, list->len + 1, sizeof(ref));
	list->items[list->len++] = ref;
}

void ref_list_add_line(struct ref_list *list, const char *line)
{
	if (oid_parse(line).hex[0] && line[OID_HEX_LEN] == ' ')
		ref_list_add(list, line + OID_HEX_LEN + 1, line);
}

void ref_list_print(const struct ref_list *list, struct buf *out)
{
	for (size_t i = 0; i < list->len; i++)
		buf_printf(out, "%s %s\n", list->items[i].oid.hex, list->items[i].name);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct ref *)a)->name, ((const struct ref *)b)->name);
}

void ref_list_sort(struct ref_list *list)
{
	if (list->len > 0)
		qsort(list->items, list->len, sizeof(*list->items), by_name);
}

const char *ref_list_find(const struct ref_list *list, const char *name)
{
	for (size_t i = 0; i < list->len; i++)
		if (str_eq(list->items[i].name, name))
			return list->items[i].oid.hex;
	return "";
}

bool ref_list_has_oid(const struct ref_list *list, const char *prefix, const char *oid)
{
	for (size_t i = 0; i < list->len; i++)
		if (str_eq(list->items[i].oid.hex, oid) && str_after(list->items[i].name, prefix))
			return true;
	return false;
}

void ref_list_free(struct ref_list *list)
{
	for (size_t i = 0; i < list->len; i++)
		free(list->items[i].name);
	free(list->items);
	*list = (struct ref_list){ 0 };
}
