#include "bridge/hide/wildmatch.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/str.h"

static const struct {
	const char *name;
	int (*holds)(int);
} classes[] = {
	{ "[:alnum:]", isalnum }, { "[:alpha:]", isalpha }, { "[:blank:]", isblank },
	{ "[:cntrl:]", iscntrl }, { "[:digit:]", isdigit }, { "[:graph:]", isgraph },
	{ "[:lower:]", islower }, { "[:print:]", isprint }, { "[:punct:]", ispunct },
	{ "[:space:]", isspace }, { "[:upper:]", isupper }, { "[:xdigit:]", isxdigit },
};

static unsigned char other_case(unsigned char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? c ^ 0x20 : c;
}

/* Takes one byte, which may be escaped. Returns 0 at the end of the pattern. */
static unsigned char take_byte(const char **at)
{
	if (**at == '\\')
		++*at;
	return **at ? *(*at)++ : 0;
}

static bool starts_class(const char *at)
{
	const char *end = str_after(at, "[:") ? strchr(at + 2, ']') : NULL;

	return end && end > at + 2 && end[-1] == ':';
}

/*
 * Each scan_ function returns what follows its element, or NULL if that is broken. It sets *found
 * if the element matches a or b, which are the two cases of one byte.
 */
static const char *scan_class(const char *at, unsigned char a, unsigned char b, bool *found)
{
	for (size_t i = 0; i < ARRAY_LEN(classes); i++) {
		const char *rest = str_after(at, classes[i].name);

		if (rest) {
			*found |= isascii(a) && (classes[i].holds(a) || classes[i].holds(b));
			return rest;
		}
	}
	return NULL;
}

static const char *scan_range(const char *at, unsigned char a, unsigned char b, bool *found)
{
	unsigned char low = take_byte(&at);
	unsigned char high = low;

	if (low && at[0] == '-' && at[1] && at[1] != ']') {
		at++;
		high = take_byte(&at);
	}
	*found |= a == low || b == low || (a >= low && a <= high) || (b >= low && b <= high);
	return high ? at : NULL;
}

static const char *scan_set(const char *at, unsigned char a, unsigned char b, bool *found)
{
	bool negated = at[1] == '!' || at[1] == '^';

	at += 1 + negated;
	do
		at = starts_class(at) ? scan_class(at, a, b, found) : scan_range(at, a, b, found);
	while (at && *at != ']');
	*found ^= negated;
	return at ? at + 1 : NULL;
}

static const char *scan_element(const char *at, unsigned char a, unsigned char b, bool *found)
{
	bool any = *at == '?';
	unsigned char byte;

	*found = false;
	if (*at == '[')
		return scan_set(at, a, b, found);
	byte = take_byte(&at);
	*found = any || byte == a || byte == b;
	return byte ? at : NULL;
}

size_t wildmatch_element_len(const char *pattern)
{
	bool found;
	const char *rest = scan_element(pattern, 0, 0, &found);

	return rest ? rest - pattern : 0;
}

/* Backtracks only to the latest "*", which can take whatever an earlier "*" could. */
bool wildmatch_name(const char *pattern, const char *name, bool folds_case)
{
	const char *retry_pattern = NULL;
	const char *retry_name = NULL;

	while (*name) {
		const char *rest;
		bool found;

		if (*pattern == '*') {
			retry_pattern = ++pattern;
			retry_name = name;
			continue;
		}
		rest = scan_element(pattern, *name, folds_case ? other_case(*name) : *name, &found);
		if (rest && found) {
			pattern = rest;
			name++;
		} else if (retry_pattern) {
			pattern = retry_pattern;
			name = ++retry_name;
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

/* The same algorithm, with path components for bytes and "**" for "*". */
bool wildmatch_path(const struct strv *parts, const char *const *names, size_t count,
		    bool folds_case)
{
	size_t last = parts->len - 1;
	size_t part = 0;
	size_t name = 0;
	size_t retry_part = 0;
	size_t retry_name = 0;

	if (!wildmatch_name(parts->items[last], names[count - 1], folds_case))
		return false;
	while (name < count - 1) {
		if (part < last && str_eq(parts->items[part], WILDMATCH_ANY_DIRS)) {
			retry_part = ++part;
			retry_name = name;
		} else if (part < last &&
			   wildmatch_name(parts->items[part], names[name], folds_case)) {
			part++;
			name++;
		} else if (retry_part > 0) {
			part = retry_part;
			name = ++retry_name;
		} else {
			return false;
		}
	}
	while (part < last && str_eq(parts->items[part], WILDMATCH_ANY_DIRS))
		part++;
	return part == last;
}
