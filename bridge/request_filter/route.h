/*
 * A route names requests by method, path and query: "POST /v1/messages?beta=true". Trusts a route
 * once it is checked, and never a request. No I/O.
 *
 * The method may be ANY. In a segment or a parameter, one '*' stands for letters, digits and
 * "-._~", so it never covers an escape or a separator. A last segment, or a query, of "**" stands
 * for anything. A request may leave parameters out, but adds none.
 */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

/* At the end of a route: bodies pass without being read. */
#define ROUTE_UNREAD " unread"

int route_check(const char *route, struct err *err);

/* target is the path and the query, as they will be sent. */
bool route_matches(const char *route, const char *method, const char *target);

/*
 * Takes a route that is relative to the path `from`, and makes it relative to the path `to` if it
 * lies below that. Neither path ends in a slash. The caller frees the result.
 */
char *route_move(const char *route, const char *from, const char *to);
