#include "vmrun/state/store/shares.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

void shares_push(struct shares *shares, const char *name, const char *dir)
{
	shares->items = xreallocarray(shares->items, shares->len + 1, sizeof(struct share));
	shares->items[shares->len++] = (struct share){ xstrdup(name), xstrdup(dir) };
}

void shares_copy(struct shares *to, const struct shares *from, const char *except)
{
	for (size_t i = 0; i < from->len; i++)
		if (!except || !str_eq(from->items[i].name, except))
			shares_push(to, from->items[i].name, from->items[i].dir);
}

const char *shares_find(const struct shares *shares, const char *name)
{
	for (size_t i = 0; i < shares->len; i++)
		if (str_eq(shares->items[i].name, name))
			return shares->items[i].dir;
	return NULL;
}

void shares_format(const struct shares *shares, struct strv *out)
{
	for (size_t i = 0; i < shares->len; i++)
		strv_push_owned(out,
				xasprintf("%s=%s", shares->items[i].name, shares->items[i].dir));
}

bool shares_parse(const struct strv *texts, struct shares *out)
{
	for (size_t i = 0; i < texts->len; i++) {
		const char *text = texts->items[i];
		const char *separator = strstr(text, "=/");
		AUTO_FREE char *name = separator ? xstrndup(text, separator - text) : NULL;

		if (!name)
			return false;
		shares_push(out, name, separator + 1);
	}
	return true;
}

void shares_free(struct shares *shares)
{
	for (size_t i = 0; i < shares->len; i++) {
		free(shares->items[i].name);
		free(shares->items[i].dir);
	}
	free(shares->items);
	*shares = (struct shares){ 0 };
}
