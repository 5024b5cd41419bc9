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

void tips_add(struct tips *tips, const char *name, const char *oid)
{
	struct tip tip = { .name = xstrdup(name), .oid = oid_parse(oid) };

	tips->items = xreallocarray(tips->items, tips->len + 1, sizeof(tip));
	tips->items[tips->len++] = tip;
}

void tips_add_line(struct tips *tips, const char *line)
{
	if (oid_parse(line).hex[0] && line[OID_HEX_LEN] == ' ')
		tips_add(tips, line + OID_HEX_LEN + 1, line);
}

void tips_print(const struct tips *tips, struct buf *out)
{
	for (size_t i = 0; i < tips->len; i++)
		buf_printf(out, "%s %s\n", tips->items[i].oid.hex, tips->items[i].name);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct tip *)a)->name, ((const struct tip *)b)->name);
}

void tips_sort(struct tips *tips)
{
	if (tips->len > 0)
		qsort(tips->items, tips->len, sizeof(*tips->items), by_name);
}

const char *tips_find(const struct tips *tips, const char *name)
{
	for (size_t i = 0; i < tips->len; i++)
		if (str_eq(tips->items[i].name, name))
			return tips->items[i].oid.hex;
	return "";
}

bool tips_hold(const struct tips *tips, const char *prefix, const char *oid)
{
	for (size_t i = 0; i < tips->len; i++)
		if (str_eq(tips->items[i].oid.hex, oid) && str_after(tips->items[i].name, prefix))
			return true;
	return false;
}

void tips_free(struct tips *tips)
{
	for (size_t i = 0; i < tips->len; i++)
		free(tips->items[i].name);
	free(tips->items);
	*tips = (struct tips){ 0 };
}
