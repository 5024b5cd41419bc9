#include "bridge/git/entry.h"

#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"

/* HFS+ ignores invisible characters when it compares names. */
static char *without_invisibles(const char *name)
{
	struct buf visible = { 0 };

	for (size_t left = strlen(name), n; left > 0; name += n, left -= n) {
		uint32_t c = 0;

		n = utf8_decode(name, left, &c);
		n = MAX(n, 1);
		if (n == 1 || !escape_is_deceptive(c))
			buf_append(&visible, name, n);
	}
	return buf_take(&visible);
}

/* NTFS drops final dots and spaces, and starts the name of a stream at a colon. */
static bool is_spelling_of(const char *part, const char *word)
{
	const char *rest;

	if (strncasecmp(part, word, strlen(word)) != 0)
		return false;
	rest = part + strlen(word);
	rest += strspn(rest, ". ");
	return *rest == '\0' || *rest == ':';
}

bool entry_name_is_safe(const char *name)
{
	AUTO_FREE char *visible = without_invisibles(name);
	char *rest = visible;

	if (str_eq(name, "") || str_eq(name, ".") || str_eq(name, "..") || strchr(name, '/'))
		return false;
	/* On Windows a backslash separates folders, and "git~1" is the short name of ".git". */
	while (rest) {
		const char *part = strsep(&rest, "\\");

		if (is_spelling_of(part, ".git") || is_spelling_of(part, "git~1"))
			return false;
	}
	return true;
}
