#include "vmrun/state/store/fields.h"

#include <stdint.h>

#include "common/base/cleanup.h"
#include "common/record/record.h"

json_t *fields_rules_json(const struct net_rules *rules)
{
	AUTO(strv_free) struct strv texts = { 0 };

	net_rules_format(rules, &texts);
	return record_strings(&texts);
}

static json_t *encode(const struct field *field, const void *member)
{
	switch (field->type) {
	case FIELD_TEXT:
		return record_string(*(char *const *)member);
	case FIELD_LIST:
		return record_strings(member);
	case FIELD_NUMBER:
		return json_integer((json_int_t) * (const uint64_t *)member);
	case FIELD_FLAG:
		return json_boolean(*(const bool *)member);
	case FIELD_RULES:
		return fields_rules_json(member);
	}
	return NULL;
}

static void decode(const struct field *field, const json_t *record, void *member)
{
	const json_t *value = json_object_get(record, field->key);
	AUTO(strv_free) struct strv texts = { 0 };

	switch (field->type) {
	case FIELD_TEXT:
		*(char **)member = record_string_value(value);
		break;
	case FIELD_LIST:
		record_get_strings(record, field->key, member);
		break;
	case FIELD_NUMBER:
		*(uint64_t *)member = json_integer_value(value);
		break;
	case FIELD_FLAG:
		*(bool *)member = json_is_true(value);
		break;
	case FIELD_RULES:
		record_get_strings(record, field->key, &texts);
		/* One damaged rule leaves none, so nothing is allowed, and the task still opens. */
		net_rules_parse(&texts, member);
		break;
	}
}

void fields_to_json(const struct field *table, const void *object, json_t *record)
{
	for (; table->key; table++)
		json_object_set_new(record, table->key,
				    encode(table, (const char *)object + table->offset));
}

void fields_from_json(const struct field *table, const json_t *record, void *object)
{
	for (; table->key; table++)
		decode(table, record, (char *)object + table->offset);
}

void fields_free(const struct field *table, void *object)
{
	for (; table->key; table++) {
		void *member = (char *)object + table->offset;

		if (table->type == FIELD_TEXT)
			free(take_ptr((char **)member));
		else if (table->type == FIELD_LIST)
			strv_free(member);
		else if (table->type == FIELD_RULES)
			net_rules_free(member);
	}
}
