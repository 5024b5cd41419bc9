#include "vmrun/review/triggers/treepath.h"

#include <locale.h>
#include <wctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"

#define LINK_HOPS_MAX 40 /* as in Linux */

/* Going through upper case takes a long s to "s", and a final sigma to the usual sigma. */
static uint32_t fold_letter(uint32_t c)
{
	static locale_t unicode;

	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return unicode ? towlower_l(towupper_l(c, unicode), unicode) : c;
}

char *treepath_fold(const char *path)
{
	size_t len = strlen(path);
	struct buf out = { 0 };

	for (size_t at = 0; at < len;) {
		uint32_t c = 0;
		size_t n = path[at] & 0x80 ? utf8_decode(path + at, len - at, &c) : 0;

		if (n == 0)
			buf_append(&out, path + at, 1);
		else if (!escape_is_deceptive(c)) /* some file systems skip what is invisible */
			utf8_append(&out, fold_letter(c));
		at += MAX(n, 1);
	}
	for (size_t i = 0; i < out.len; i++)
		if (out.data[i] >= 'A' && out.data[i] <= 'Z')
			out.data[i] += 'a' - 'A';
	return buf_take(&out);
}

char *treepath_join(const char *folder, const char *name)
{
	return *folder ? xasprintf("%s/%s", folder, name) : xstrdup(name);
}

char *treepath_folder(const char *path)
{
	const char *slash = strrchr(path, '/');

	return xstrndup(path, slash ? slash - path : 0);
}

char *treepath_stem(const char *path)
{
	const char *name = basename(path);

	return xstrndup(name, *name ? 1 + strcspn(name + 1, ".") : 0);
}

static void drop_name(struct buf *path)
{
	const char *slash = strrchr(buf_str(path), '/');

	buf_truncate(path, slash ? slash - path->data : 0);
}

/* Moves *at along path. Returns false if that leads outside. */
static bool descend(struct buf *at, const char *path, const struct treepath_links *links,
		    struct strv *followed)
{
	AUTO(strv_free) struct strv names = { 0 };
	bool from_root = links && links->from_root;

	if (*path == '/' && !from_root)
		return false;
	if (*path == '/')
		buf_truncate(at, 0);
	strv_split(&names, path, strlen(path), '/');
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *target = NULL;

		if (str_eq(names.items[i], "..")) {
			if (at->len == 0 && !from_root)
				return false;
			drop_name(at);
		} else if (!str_eq(names.items[i], ".")) {
			buf_puts(at, at->len > 0 ? "/" : "");
			buf_puts(at, names.items[i]);
			target = links ? links->read(links->context, at->data) : NULL;
		}
		if (!target)
			continue;
		strv_push(followed, at->data);
		drop_name(at);
		if (followed->len > LINK_HOPS_MAX || !descend(at, target, links, followed))
			return false;
	}
	return true;
}

char *treepath_resolve(const char *path, const struct treepath_links *links, struct strv *followed)
{
	AUTO(buf_free) struct buf at = { 0 };

	return descend(&at, path, links, followed) ? buf_take(&at) : NULL;
}
