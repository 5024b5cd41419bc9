/* Copies a struct's members to and from a JSON record, as a table lists them. */
#pragma once

#include <jansson.h>
#include <stddef.h>

#include "common/net/rule.h"

/* A table ends with a zeroed row. */
struct field {
	const char *key;
	enum {
		FIELD_TEXT,   /* char *, which may be NULL */
		FIELD_LIST,   /* struct strv */
		FIELD_NUMBER, /* uint64_t */
		FIELD_FLAG,   /* bool */
		FIELD_RULES,  /* struct net_rules */
	} type;
	size_t offset;
};

/* clang-format off */
#define FIELD(tag, member, type) { #member, FIELD_##type, offsetof(struct tag, member) }
/* clang-format on */

/* A new array of "+RULE" and "-RULE". */
json_t *fields_rules_json(const struct net_rules *rules);

void fields_to_json(const struct field *table, const void *object, json_t *record);

/* The members must be zero. A member that the record lacks stays zero. */
void fields_from_json(const struct field *table, const json_t *record, void *object);

void fields_free(const struct field *table, void *object);
