/*
 * A guest's JSON, TOML or XML file as one kind of tree, and the places in it that a key names. A
 * key is globs between dots, such as "target.*.dependencies".
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"
#include "common/base/strv.h"
#include "common/record/record.h"

#define DOCUMENT_BYTES_MAX (1 << 20) /* of TOML and XML, whose readers are not linear */

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_TOML,
	FORMAT_XML,
	FORMAT_REQUIREMENTS, /* text with a dependency on each line */
};

/*
 * Whether a rule's `loads` and `commands` are keys. XML nests too freely for keys, so there they
 * are words.
 */
static inline bool format_has_keys(enum format format)
{
	return format == FORMAT_JSON || format == FORMAT_TOML;
}

/* strv_split() for a file, whose byte order mark is left out. */
void document_split(struct cursor text, char separator, struct strv *out);

/* An object, which is empty if the text is, or NULL if it cannot be read. */
json_t *document_parse(enum format format, struct cursor text);

/* A new array of the values at any of the keys. A list on the way stands for each of its items. */
json_t *document_find(json_t *document, const struct strv *keys);

/* Empties the values at the keys. */
void document_clear(json_t *document, const struct strv *keys);

/* The first place within key at which two documents differ, which the caller frees, or NULL. */
char *document_difference(json_t *old, json_t *new, const char *key);

/* Appends each name, string and "true" in a value, one on each line. */
void document_list(json_t *value, struct buf *out);
