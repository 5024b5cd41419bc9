#include "vmrun/review/triggers/xml.h"

#include <libxml/parser.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

/* With no other encoding, libxml2 loads no converter. It refuses a depth of over 256. */
#define OPTIONS (XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC)

DEFINE_AUTO(xmlDoc, xmlFreeDoc)

/* Takes over value, which is no list. */
static void add(json_t *object, const char *name, json_t *value)
{
	json_t *before = json_object_get(object, name);

	if (json_is_array(before))
		json_array_append_new(before, value);
	else
		json_object_set_new(object, name,
				    before ? json_pack("[Oo]", before, value) : value);
}

static json_t *convert(xmlNode *first)
{
	json_t *object = json_object();

	for (xmlNode *node = first; node; node = node->next) {
		const char *text = (const char *)node->content;
		json_t *element;

		if (node->type == XML_CDATA_SECTION_NODE ||
		    (node->type == XML_TEXT_NODE && !xmlIsBlankNode(node)))
			add(object, "#text", json_string(text));
		if (node->type != XML_ELEMENT_NODE)
			continue;
		element = convert(node->children);
		for (xmlAttr *attribute = node->properties; attribute;
		     attribute = attribute->next) {
			AUTO_FREE char *name = xasprintf("@%s", attribute->name);

			add(element, name, convert(attribute->children));
		}
		add(object, (const char *)node->name, element);
	}
	return object;
}

json_t *xml_parse(struct cursor text)
{
	AUTO(xmlFreeDoc_ptr) xmlDoc *document = NULL;
	struct cursor rest = text, part;
	size_t equal_signs = 0;

	while (cursor_until(&rest, '=', &part))
		equal_signs++;
	if (equal_signs > XML_EQUAL_SIGNS_MAX || memmem(text.at, text.left, "<!DOCTYPE", 9))
		return NULL;
	document = xmlReadMemory(text.at, (int)text.left, NULL, "UTF-8", OPTIONS);
	return document ? convert(xmlDocGetRootElement(document)->children) : NULL;
}
