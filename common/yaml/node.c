/* Gives a node the type that its caller wants, or says why it cannot have it. */
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/suggest.h"
#include "common/text/units.h"
#include "common/yaml/doc.h"
#include "common/yaml/hints.h"

int node_blame(const struct node *node, struct err *err)
{
	if (node->key)
		err_prepend(err, "%s", hint_excerpt(node->key).text);
	return err_wrap(err, "%s:%zu", node->file, node->line);
}

static bool is_absent(const struct node *node)
{
	return !node || node->kind == NODE_NULL;
}

static void set_mismatch(const struct node *node, const char *wanted, struct err *err)
{
	static const char *const kinds[] = {
		[NODE_NULL] = "nothing",
		[NODE_TEXT] = "!!binary data",
		[NODE_LIST] = "a list",
		[NODE_MAP] = "a map",
	};

	if (node->kind == NODE_TEXT && !node->base64)
		err_format(err, 0, "expected %s, found '%s'", wanted,
			   hint_excerpt(node->text).text);
	else
		err_format(err, 0, "expected %s, found %s", wanted, kinds[node->kind]);
}

static int mismatch(const struct node *node, const char *wanted, const char *fix, struct err *err)
{
	set_mismatch(node, wanted, err);
	err_add_line(err, "%s", fix);
	return node_blame(node, err);
}

/* The index of word in words, or of the NULL that ends them. */
static size_t index_of(const char *word, const char *const *words)
{
	size_t i = 0;

	while (words[i] && !str_eq(word, words[i]))
		i++;
	return i;
}

/* Adds the near spelling of word, or else all that it could have been. */
static void hint_words(const char *word, const char *const *words, struct err *err)
{
	const char *near = suggest(word, words);
	AUTO(buf_free) struct buf all = { 0 };

	for (size_t i = 0; words[i]; i++)
		buf_printf(&all, "%s%s", i ? ", " : "", words[i]);
	if (near)
		err_add_line(err, "Did you mean '%s'?", near);
	else if (words[0])
		err_add_line(err, "Use one of: %s.", buf_str(&all));
	else
		err_add_line(err, "Remove it.");
}

int node_check_map(const struct node *node, const char *const *keys, struct err *err)
{
	if (is_absent(node))
		return 0;
	if (node->kind == NODE_TEXT && hint_check_colon(node->text, err) < 0)
		return node_blame(node, err);
	if (node->kind != NODE_MAP)
		return mismatch(node, "a map", "Write one 'key: value' on each line.", err);
	for (size_t i = 0; i < node->len; i++) {
		const struct node *item = &node->items[i];

		if (keys[index_of(item->key, keys)])
			continue;
		if (hint_check_colon(item->key, err) == 0) {
			err_format(err, 0, "unknown key");
			hint_words(item->key, keys, err);
		}
		return node_blame(item, err);
	}
	return 0;
}

int node_check_list(const struct node *node, struct err *err)
{
	if (is_absent(node) || node->kind == NODE_LIST)
		return 0;
	return mismatch(node, "a list", "Start each item with '- ', or write [one, two].", err);
}

const struct node *node_get(const struct node *map, const char *key)
{
	if (!map || map->kind != NODE_MAP)
		return NULL;
	for (size_t i = 0; i < map->len; i++)
		if (str_eq(map->items[i].key, key))
			return &map->items[i];
	return NULL;
}

static bool is_text(const struct node *node)
{
	return node->kind == NODE_TEXT && !node->base64;
}

static int check_text(const struct node *node, struct err *err)
{
	static const char *const fixes[] = {
		[NODE_NULL] = "Remove the empty item, or quote it.",
		[NODE_TEXT] = "Write it as text, with no tag.",
		[NODE_LIST] = "Give one value, and quote it if it starts with '['.",
		[NODE_MAP] = "Quote the value if it contains ': ' or starts with '{'.",
	};

	return is_text(node) ? 0 : mismatch(node, "text", fixes[node->kind], err);
}

int node_text(const struct node *node, const char **out, struct err *err)
{
	if (is_absent(node))
		return 0;
	if (check_text(node, err) < 0)
		return -1;
	*out = node->text;
	return 0;
}

int node_bool(const struct node *node, bool *out, struct err *err)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	if (is_absent(node))
		return 0;
	for (size_t i = 0; is_text(node) && i < ARRAY_LEN(words); i++) {
		if (strcasecmp(node->text, words[i]) == 0) {
			*out = i % 2;
			return 0;
		}
	}
	return mismatch(node, "true or false", "Write true, false, yes, no, on or off.", err);
}

int node_u64(const struct node *node, uint64_t min, uint64_t max, uint64_t *out, struct err *err)
{
	uint64_t value;

	if (is_absent(node))
		return 0;
	if (is_text(node) && units_parse_u64(node->text, &value) && value >= min && value <= max) {
		*out = value;
		return 0;
	}
	set_mismatch(node, "a whole number", err);
	err_add_line(err, "Give one from %" PRIu64 " to %" PRIu64 ", in digits only.", min, max);
	return node_blame(node, err);
}

int node_choice(const struct node *node, const char *const *choices, size_t *out, struct err *err)
{
	size_t index;

	if (is_absent(node))
		return 0;
	if (check_text(node, err) < 0)
		return -1;
	index = index_of(node->text, choices);
	if (!choices[index]) {
		err_format(err, 0, "unknown value '%s'", hint_excerpt(node->text).text);
		hint_words(node->text, choices, err);
		return node_blame(node, err);
	}
	*out = index;
	return 0;
}

int node_texts(const struct node *node, struct strv *out, struct err *err)
{
	const struct node *items;
	size_t len;

	if (is_absent(node))
		return 0;
	items = node->kind == NODE_LIST ? node->items : node;
	len = node->kind == NODE_LIST ? node->len : 1;
	for (size_t i = 0; i < len; i++)
		if (check_text(&items[i], err) < 0)
			return -1;
	for (size_t i = 0; i < len; i++)
		strv_push(out, items[i].text);
	return 0;
}
