/* jansson refuses a depth of over 2,048, which bounds each recursion here. */
#include "vmrun/review/triggers/document.h"

#include <fnmatch.h>
#include <libxml/parser.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/toml/toml.h"

void document_split(struct cursor text, char separator, struct strv *out)
{
	cursor_skip_text(&text, UTF8_BOM);
	if (text.left > 0)
		strv_split(out, text.at, text.left, separator);
}

/* A guest's XML as a tree of JSON values, less its comments and its layout. */

/* libxml2 takes quadratic time over one element's attributes. */
#define XML_EQUAL_SIGNS_MAX 10000

/* With no other encoding, libxml2 loads no converter. It refuses a depth of over 256. */
#define XML_OPTIONS                                                                                \
	(XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC)

DEFINE_AUTO(xmlDoc, xmlFreeDoc)

/* Takes over value, which is no list. */
static void xml_add(json_t *object, const char *name, json_t *value)
{
	json_t *before = json_object_get(object, name);

	if (json_is_array(before))
		json_array_append_new(before, value);
	else
		json_object_set_new(object, name,
				    before ? json_pack("[Oo]", before, value) : value);
}

static json_t *xml_convert(xmlNode *first)
{
	json_t *object = json_object();

	for (xmlNode *node = first; node; node = node->next) {
		const char *text = (const char *)node->content;
		json_t *element;

		if (node->type == XML_CDATA_SECTION_NODE ||
		    (node->type == XML_TEXT_NODE && !xmlIsBlankNode(node)))
			xml_add(object, "#text", json_string(text));
		if (node->type != XML_ELEMENT_NODE)
			continue;
		element = xml_convert(node->children);
		for (xmlAttr *attribute = node->properties; attribute;
		     attribute = attribute->next) {
			AUTO_FREE char *name = xasprintf("@%s", attribute->name);

			xml_add(element, name, xml_convert(attribute->children));
		}
		xml_add(object, (const char *)node->name, element);
	}
	return object;
}

/*
 * The root's children by name, with a list for a name that repeats. Attributes are "@NAME" and text
 * is "#text". NULL if it is not well-formed UTF-8, or has a DTD, which could define entities.
 */
static json_t *xml_parse(struct cursor text)
{
	AUTO(xmlFreeDoc_ptr) xmlDoc *document = NULL;
	struct cursor rest = text, part;
	size_t equal_signs = 0;

	while (cursor_until(&rest, '=', &part))
		equal_signs++;
	if (equal_signs > XML_EQUAL_SIGNS_MAX || memmem(text.at, text.left, "<!DOCTYPE", 9))
		return NULL;
	document = xmlReadMemory(text.at, (int)text.left, NULL, "UTF-8", XML_OPTIONS);
	return document ? xml_convert(xmlDocGetRootElement(document)->children) : NULL;
}

json_t *document_parse(enum format format, struct cursor text)
{
	AUTO(json_decref_ptr) json_t *document = NULL;
	AUTO_FREE char *converted = NULL;

	cursor_skip_text(&text, UTF8_BOM);
	if (text.left == 0)
		return json_object();
	if (format != FORMAT_JSON && text.left > DOCUMENT_BYTES_MAX)
		return NULL;
	if (format == FORMAT_XML)
		return xml_parse(text);
	if (format == FORMAT_TOML) {
		converted = toml_to_json(text.at, text.left, NULL);
		if (!converted)
			return NULL;
		text = cursor_over(converted, strlen(converted));
	}
	/* Programs disagree on which of two equal keys counts, so such a file is not understood. */
	document = json_loadb(text.at, text.left, JSON_REJECT_DUPLICATES, NULL);
	return json_is_object(document) ? take_ptr(&document) : NULL;
}

/* Takes the first glob off *key. */
static char *take_glob(const char **key)
{
	size_t len = strcspn(*key, ".");
	char *glob = xstrndup(*key, len);

	*key += len + ((*key)[len] == '.');
	return glob;
}

static void find(json_t *value, const char *key, json_t *found)
{
	AUTO_FREE char *glob = NULL;
	const char *name;
	json_t *item;
	size_t i;

	if (!*key) {
		json_array_append(found, value);
		return;
	}
	json_array_foreach(value, i, item)
		find(item, key, found);
	glob = take_glob(&key);
	json_object_foreach(value, name, item)
		if (fnmatch(glob, name, 0) == 0)
			find(item, key, found);
}

json_t *document_find(json_t *document, const struct strv *keys)
{
	json_t *found = json_array();

	for (size_t i = 0; i < keys->len; i++)
		find(document, keys->items[i], found);
	return found;
}

void document_clear(json_t *document, const struct strv *keys)
{
	AUTO(json_decref_ptr) json_t *found = document_find(document, keys);
	json_t *value;
	size_t i;

	/* Each of these leaves a value of another type alone. */
	json_array_foreach(found, i, value) {
		json_object_clear(value);
		json_array_clear(value);
		json_string_set(value, "");
	}
}

char *document_difference(json_t *old, json_t *new, const char *key)
{
	json_t *sides[] = { new, old };
	AUTO_FREE char *glob = NULL;
	const char *name;
	json_t *item;

	if (!*key || json_is_array(old) || json_is_array(new))
		return json_equal(old, new) ? NULL : xstrdup("");
	glob = take_glob(&key);
	for (size_t side = 0; side < ARRAY_LEN(sides); side++) {
		json_object_foreach(sides[side], name, item) {
			AUTO_FREE char *below = NULL;

			if (fnmatch(glob, name, 0) != 0 || (side > 0 && json_object_get(new, name)))
				continue;
			below = document_difference(json_object_get(old, name),
						    json_object_get(new, name), key);
			if (below)
				return xasprintf("%s%s%s", name, *below ? "." : "", below);
		}
	}
	return NULL;
}

void document_list(json_t *value, struct buf *out)
{
	const char *name;
	json_t *item;
	size_t i;

	if (json_is_string(value) || json_is_true(value))
		buf_printf(out, "%s\n", json_string_value(value) ?: "true");
	json_array_foreach(value, i, item)
		document_list(item, out);
	json_object_foreach(value, name, item) {
		buf_printf(out, "%s\n", name);
		document_list(item, out);
	}
}
