#include "images/guest/save/branch_name.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/saves.h"

#define FLATTENED_MAX 120
#define FNV_OFFSET 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

uint64_t branch_name_hash(const char *text)
{
	uint64_t hash = FNV_OFFSET;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * FNV_PRIME;
	return hash;
}

static bool ends_component(char c)
{
	return c == '\0' || c == '/';
}

static bool is_plain(const char *name, const char *at)
{
	const char *after_lock = str_after(at, ".lock");

	if (*at != '.')
		return isascii(*at) && (isalnum(*at) || strchr("/-_+=,@#", *at));
	return at > name && at[-1] != '/' && at[-1] != '.' && !ends_component(at[1]) &&
	       !(after_lock && ends_component(*after_lock));
}

/* Whether the two, or folders in them, differ only in case, or one is a folder of the other. */
static bool clash(const char *a, const char *b)
{
	for (;;) {
		size_t len = strcspn(a, "/");

		if (strncasecmp(a, b, len) != 0 || !ends_component(b[len]))
			return false;
		if (strncmp(a, b, len) != 0 || !a[len] || !b[len])
			return true;
		a += len + 1;
		b += len + 1;
	}
}

bool branch_name_is_free(const char *ref, const struct ref_list *taken)
{
	for (size_t i = 0; i < taken->len; i++)
		if (clash(ref, taken->items[i].name))
			return false;
	return true;
}

char *branch_name_choose(const char *name, const struct ref_list *taken)
{
	AUTO(buf_free) struct buf ref = { 0 };
	size_t group_len = strlen(SAVES_FOLDER) + strcspn(name, "/");

	buf_puts(&ref, SAVES_FOLDER);
	for (const char *at = name; *at; at++)
		buf_printf(&ref, is_plain(name, at) ? "%c" : "%%%02X", (unsigned char)*at);
	if (ref.len <= strlen(SAVES_FOLDER) + BRANCH_NAME_MAX &&
	    branch_name_is_free(ref.data, taken))
		return buf_take(&ref);
	buf_truncate(&ref, MIN(ref.len, FLATTENED_MAX));
	for (size_t i = group_len + 1; i < ref.len; i++)
		if (ref.data[i] == '/')
			ref.data[i] = '-';
	/* No encoded name has these two in a row. */
	buf_printf(&ref, "%%-%016" PRIx64, branch_name_hash(name));
	return buf_take(&ref);
}
