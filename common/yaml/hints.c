#include "common/yaml/hints.h"

#include <ctype.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"

static const char *const typographic_quotes[] = {
	"\u2018", "\u2019", "\u201a", "\u201c", "\u201d", "\u201e", NULL,
};
static const char *const unicode_spaces[] = {
	"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200b",
	"\u202f", "\u2060", "\u3000", "\ufeff", NULL,
};
static const char *const typographic_dashes[] = { "\u2013 ", "\u2014 ", "\u2022 ", NULL };

struct hint_excerpt hint_excerpt(const char *text)
{
	AUTO_FREE char *escaped = escape_dup(text, ESCAPE_LINE);
	size_t len = strnlen(escaped, HINT_EXCERPT_MAX);
	struct hint_excerpt excerpt;

	while ((escaped[len] & 0xc0) == 0x80)
		len--;
	snprintf(excerpt.text, sizeof(excerpt.text), "%.*s%s", (int)len, escaped,
		 escaped[len] ? "..." : "");
	return excerpt;
}

/* What follows the mark that text starts with, or NULL. */
static const char *after_any(const char *text, const char *const *marks)
{
	const char *rest = NULL;

	for (; *marks && !rest; marks++)
		rest = str_after(text, *marks);
	return rest;
}

static bool contains_any(const char *text, const char *const *marks)
{
	while (*marks && !strstr(text, *marks))
		marks++;
	return *marks;
}

static bool ends_with_any(const char *text, const char *const *marks)
{
	while (*marks && !str_ends_with(text, *marks))
		marks++;
	return *marks;
}

/* Between two words such a space is only text. Elsewhere YAML would have dropped or obeyed it. */
static bool has_unicode_space(const char *text)
{
	for (const char *at = text; *at; at++) {
		const char *rest = *at & 0x80 ? after_any(at, unicode_spaces) : NULL;

		if (rest && (at == text || *rest == '\0' || *rest == '#' || at[-1] == ':' ||
			     (at == text + 1 && text[0] == '-')))
			return true;
	}
	return false;
}

/* A sentence that merely opens with a quotation is not a quoted value. */
static bool has_typographic_quotes(const char *text)
{
	const char *rest = after_any(text, typographic_quotes);

	return rest &&
	       (ends_with_any(rest, typographic_quotes) || !contains_any(rest, typographic_quotes));
}

static int fail(struct err *err, const char *what, const char *fix)
{
	err_format(err, 0, "%s", what);
	return err_hint(err, "%s", fix);
}

int hint_check_plain(const char *text, struct err *err)
{
	if (has_unicode_space(text))
		return fail(err, "a no-break or invisible space stands for an ordinary one",
			    "Retype the spaces on this line. To keep it, quote the value.");
	if (has_typographic_quotes(text))
		return fail(err, "typographic quotes do not quote a value",
			    "Retype them as \" or '. To keep them, put straight quotes around the "
			    "value.");
	if (after_any(text, typographic_dashes))
		return fail(err, "a typographic dash or bullet does not start a list item",
			    "Retype it as '-'. To keep it, quote the value.");
	return 0;
}

int hint_check_colon(const char *text, struct err *err)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || text[len] == '-' || text[len] == '_')
		len++;
	if (len == 0 || text[len] != ':' || isspace((unsigned char)text[len + 1]) ||
	    text[len + 1] == '\0' || str_after(text + len, "://"))
		return 0;
	err_format(err, 0, "no space after the colon in '%s'", hint_excerpt(text).text);
	return err_hint(err, "Put a space after '%.*s:'.", (int)MIN(len, HINT_EXCERPT_MAX), text);
}
