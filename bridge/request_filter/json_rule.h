/*
 * Rules that find fields in a JSON body, at any depth. Trusts a rule once it is checked, and never
 * a body. No I/O.
 *
 *   mcp_servers                   a member of that name, unless it is null or an empty list
 *   tools.type=web_*|mcp          "type" within "tools", with a value that one of the globs matches
 *   tools|definition.type!=custom within either of the two, with a value that none matches
 *
 * A list stands for each of its items. As a value, an object stands for each of its names.
 *
 * Servers are lenient in different ways, so a doubtful body is refused. Names are found in any
 * case and with or without '_' and '-', and '=' ignores case. '!=' spares only the exact spelling.
 */
#pragma once

#include <jansson.h>

#include "common/base/err.h"
#include "common/base/strv.h"

int json_rule_check(const char *rule, struct err *err);

/* Checks a place: the names of a rule, with no value after them. */
int json_rule_check_place(const char *place, struct err *err);

/*
 * The index of a rule that finds something in root, or -1. What lies within the places in data,
 * exactly so spelt, is passed over.
 */
int json_rule_find(json_t *root, const struct strv *rules, const struct strv *data);
