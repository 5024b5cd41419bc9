#include "bridge/request_filter/route.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ANY_METHOD "ANY"
#define ANYTHING "**"

/* The three parts of a route or a request, in one allocation. */
struct parts {
	char *method;
	char *path;
	char *query; /* empty if there is none */
};

static void parts_free(struct parts *parts)
{
	free(parts->method);
}

/* Takes over line, which is "METHOD TARGET", perhaps with more words. */
static struct parts split(char *line)
{
	struct parts parts = { .method = strsep(&line, " ") };
	char *target = strsep(&line, " ");

	parts.path = strsep(&target, "?");
	parts.query = target ?: strchr(parts.path, '\0');
	return parts;
}

static bool has_stray_star(char *pieces, const char *separator)
{
	while (pieces) {
		const char *piece = strsep(&pieces, separator);

		if (strchr(piece, '*') != strrchr(piece, '*'))
			return pieces || !str_eq(piece, ANYTHING);
	}
	return false;
}

static bool is_well_formed(const char *route)
{
	const char *at = route + strspn(route, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");

	if (at == route || !str_after(at++, " /"))
		return false;
	while (isgraph((unsigned char)*at))
		at++;
	return !*at || str_eq(at, ROUTE_UNREAD);
}

int route_check(const char *route, struct err *err)
{
	AUTO(parts_free) struct parts parts = { 0 };

	if (!is_well_formed(route))
		return err_set(err, "expected a method and a path, such as 'GET /v1/models'");
	parts = split(xstrdup(route));
	if (has_stray_star(parts.path, "/") ||
	    (!str_eq(parts.query, ANYTHING) &&
	     (strstr(parts.query, ANYTHING) || has_stray_star(parts.query, "&"))))
		return err_set(err, "a segment or a parameter can have one '*'; '" ANYTHING
				    "' must be the last segment or the whole query");
	return 0;
}

/* Compares one segment or parameter. pattern and text each end at separator, or at a NUL. */
static bool piece_matches(const char *pattern, const char *text, char separator)
{
	size_t pattern_len = strchrnul(pattern, separator) - pattern;
	size_t len = strchrnul(text, separator) - text;
	const char *star = memchr(pattern, '*', pattern_len);
	size_t before, after;

	if (!star)
		return len == pattern_len && memcmp(pattern, text, len) == 0;
	before = star - pattern;
	after = pattern_len - before - 1;
	if (len < before + after || memcmp(pattern, text, before) != 0 ||
	    memcmp(star + 1, text + len - after, after) != 0)
		return false;
	for (size_t i = before; i < len - after; i++)
		if (!isalnum((unsigned char)text[i]) && !strchr("-._~", text[i]))
			return false;
	return true;
}

static const char *next_piece(const char *text, char separator)
{
	const char *end = strchr(text, separator);

	return end ? end + 1 : NULL;
}

static bool path_matches(const char *pattern, const char *path)
{
	for (; pattern && path; pattern = next_piece(pattern, '/'), path = next_piece(path, '/')) {
		if (str_eq(pattern, ANYTHING))
			return true;
		if (!piece_matches(pattern, path, '/'))
			return false;
	}
	return !pattern && !path;
}

static bool is_listed(const char *patterns, const char *parameter)
{
	for (; patterns; patterns = next_piece(patterns, '&'))
		if (piece_matches(patterns, parameter, '&'))
			return true;
	return false;
}

/* A parameter can stand in for the key, the method or the body's type, so each must be listed. */
static bool query_matches(const char *patterns, const char *query)
{
	if (!*query || str_eq(patterns, ANYTHING))
		return true;
	for (; query; query = next_piece(query, '&'))
		if (!is_listed(patterns, query))
			return false;
	return true;
}

bool route_matches(const char *route, const char *method, const char *target)
{
	AUTO(parts_free) struct parts wanted = split(xstrdup(route));
	AUTO(parts_free) struct parts got = split(xasprintf("%s %s", method, target));

	return (str_eq(wanted.method, ANY_METHOD) || str_eq(wanted.method, got.method)) &&
	       path_matches(wanted.path, got.path) && query_matches(wanted.query, got.query);
}

char *route_move(const char *route, const char *from, const char *to)
{
	const char *path = strchr(route, '/');
	AUTO_FREE char *whole = xasprintf("%s%s", from, path);
	const char *rest = str_after(whole, to);

	return xasprintf("%.*s%s", (int)(path - route), route, rest && *rest == '/' ? rest : path);
}
