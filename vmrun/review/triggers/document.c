/* jansson refuses a depth of over 2,048, which bounds each recursion here. */
#include "vmrun/review/triggers/document.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/review/triggers/toml.h"
#include "vmrun/review/triggers/xml.h"

void document_split(struct cursor text, char separator, struct strv *out)
{
	cursor_skip_text(&text, UTF8_BOM);
	if (text.left > 0)
		strv_split(out, text.at, text.left, separator);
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
		converted = toml_to_json(text.at, text.left);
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
