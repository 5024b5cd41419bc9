/* Builds the tree from libyaml's events, counting against the limits as it goes. */
#include "common/yaml/doc.h"

#include <search.h>
#include <stddef.h>
#include <yaml.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/yaml/hints.h"

#define STANDARD_TAG "tag:yaml.org,2002:"
#define BUILT_IN_DIRECTIVES 2 /* for ! and !! */

/* The text of an unquoted <<. Its address tells it from a quoted one, which is an ordinary key. */
static const char merge_key[] = "<<";

/* One of a document's allocations, which are all freed together. */
struct doc_memory {
	struct doc_memory *next;
	max_align_t data[];
};

/* An entry in a tsearch() tree, which no choice of names can make slow. */
struct named {
	const char *name;
	struct node node;
};

struct reader {
	yaml_parser_t parser;
	yaml_event_t event; /* the current one */
	const char *bytes;  /* as saved: libyaml reads UTF-16, a BOM and CRLF by itself */
	size_t len, fed;
	const char *file;
	struct doc_memory *memory;
	void *anchors;
	size_t nodes;
	size_t text_bytes;
	struct err *err;
};

/* The copy lives as long as the document. */
static void *copy_bytes(struct reader *r, const void *data, size_t size)
{
	struct doc_memory *block = xcalloc(1, sizeof(*block) + size);

	block->next = r->memory;
	r->memory = block;
	return size ? memcpy(block->data, data, size) : block->data;
}

static const char *copy_text(struct reader *r, const void *text)
{
	return copy_bytes(r, text, strlen(text) + 1);
}

static void set_items(struct reader *r, struct node *node, const struct buf *items)
{
	node->items = copy_bytes(r, items->data, items->len);
	node->len = items->len / sizeof(*node->items);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

static struct node *names_find(void *const *names, const char *name)
{
	struct named **found = tfind(&(struct named){ .name = name }, names, compare_names);

	return found ? &(*found)->node : NULL;
}

/* Borrows name, and replaces what it stood for before. */
static void names_set(void **names, const char *name, const struct node *node)
{
	struct node *old = names_find(names, name);
	struct named *entry;

	if (old) {
		*old = *node;
		return;
	}
	entry = xcalloc(1, sizeof(*entry));
	*entry = (struct named){ name, *node };
	if (!tsearch(entry, names, compare_names))
		abort();
}

static void names_free(void **names)
{
	tdestroy(*names, free);
}

/* Completes the error that has just been set with its place and its fix. */
static int refuse(struct reader *r, const struct node *node, const char *fix)
{
	err_add_line(r->err, "%s", fix);
	return node_blame(node, r->err);
}

static bool has_too_many_directives(const yaml_parser_t *parser)
{
	return parser->tag_directives.top - parser->tag_directives.start >
	       DOC_DIRECTIVES_MAX + BUILT_IN_DIRECTIVES;
}

/*
 * Gives libyaml the next bytes of the file. It compares each %TAG with all before it, and reports
 * no event until the last, so this is the only place to stop a flood of them.
 */
static int feed(void *reader, unsigned char *buffer, size_t room, size_t *len)
{
	struct reader *r = reader;

	*len = MIN(room, r->len - r->fed);
	if (*len > 0)
		memcpy(buffer, r->bytes + r->fed, *len);
	r->fed += *len;
	return !has_too_many_directives(&r->parser);
}

static int refuse_encoding(struct reader *r)
{
	struct node place = { .file = r->file, .line = 1 };

	for (size_t i = 0; i < MIN(r->parser.problem_offset, r->len); i++)
		place.line += r->bytes[i] == '\n';
	err_format(r->err, 0, "not valid text: %s", r->parser.problem);
	return refuse(r, &place, "Save the file as UTF-8, with no control characters.");
}

static int refuse_syntax(struct reader *r, const char *key)
{
	const yaml_parser_t *parser = &r->parser;
	struct node place = { .file = r->file, .line = parser->problem_mark.line + 1, .key = key };

	if (parser->context)
		err_format(r->err, 0, "not valid YAML: %s %s on line %zu", parser->problem,
			   parser->context, parser->context_mark.line + 1);
	else
		err_format(r->err, 0, "not valid YAML: %s", parser->problem ?: "out of memory");
	return refuse(
		r, &place,
		"Use spaces, not tabs, put one after each colon, and close quotes and brackets.\n"
		"Put single quotes around a value that has ': ' or '\\', or starts with '*' or "
		"'@'.\n"
		"If this was pasted from Markdown, remove the ``` lines.");
}

/* Moves to the next event. A syntax error is blamed on key. */
static int advance(struct reader *r, const char *key)
{
	bool parsed;

	yaml_event_delete(&r->event);
	parsed = yaml_parser_parse(&r->parser, &r->event);
	if (has_too_many_directives(&r->parser)) {
		err_format(r->err, 0, "more than %d %%TAG directives", DOC_DIRECTIVES_MAX);
		return refuse(r, &(struct node){ .file = r->file, .line = r->parser.mark.line + 1 },
			      "Remove them: only YAML's own tags are read.");
	}
	if (parsed)
		return 0;
	return r->parser.error == YAML_READER_ERROR ? refuse_encoding(r) : refuse_syntax(r, key);
}

/* Counts one more node against the limits. */
static int count_node(struct reader *r, const struct node *node, size_t depth)
{
	r->text_bytes += node->text ? strlen(node->text) : 0;
	if (depth > DOC_DEPTH_MAX)
		return err_set(r->err, "nested more than %d levels deep", DOC_DEPTH_MAX);
	if (++r->nodes > DOC_NODES_MAX)
		return err_set(r->err, "more than %d keys and values", DOC_NODES_MAX);
	if (r->text_bytes > DOC_BYTES_MAX)
		return err_set(r->err, "more than %d bytes of text", DOC_BYTES_MAX);
	return 0;
}

/* Copies and counts an alias's items, so that a walk of the tree costs no more than was counted. */
static int copy_items(struct reader *r, struct node *node, size_t depth)
{
	struct node *items;

	if (count_node(r, node, depth) < 0)
		return -1;
	if (node->len == 0)
		return 0;
	items = copy_bytes(r, node->items, node->len * sizeof(*items));
	node->items = items;
	for (size_t i = 0; i < node->len; i++) {
		if (node->kind == NODE_LIST)
			items[i].key = node->key;
		else
			r->text_bytes += strlen(items[i].key);
		if (copy_items(r, &items[i], depth + 1) < 0)
			return -1;
	}
	return 0;
}

static int read_alias(struct reader *r, struct node *node, size_t depth)
{
	const char *name = (const char *)r->event.data.alias.anchor;
	const struct node *target = names_find(&r->anchors, name);
	struct node place = *node;

	if (!target) {
		err_format(r->err, 0, "'*%s' is an alias, but no such anchor is complete above it",
			   hint_excerpt(name).text);
		return refuse(r, node, "Quote it if it is text: \"*...\".");
	}
	*node = *target;
	node->key = place.key;
	node->line = place.line;
	if (copy_items(r, node, depth) < 0) {
		err_prepend(r->err, "aliases expand too far");
		return refuse(r, node, "Use fewer aliases of aliases.");
	}
	return 0;
}

static bool is_among(const char *text, const char *const *texts)
{
	while (*texts && !str_eq(text, *texts))
		texts++;
	return *texts;
}

/* Fails unless tag is absent or one of these standard ones. */
static int check_tag(struct reader *r, const struct node *node, const yaml_char_t *tag,
		     const char *const *known)
{
	const char *name = tag ? str_after((const char *)tag, STANDARD_TAG) : NULL;

	if (!tag || (name && is_among(name, known)))
		return 0;
	err_format(r->err, 0, "unknown tag '%s%s' for this value", name ? "!!" : "",
		   hint_excerpt(name ? name : (const char *)tag).text);
	return refuse(r, node, "Remove the tag, or quote the value if the '!' is part of it.");
}

static bool tag_is(const yaml_char_t *tag, const char *name)
{
	return tag && str_eq((const char *)tag, name);
}

static int read_scalar(struct reader *r, struct node *node)
{
	const char *text = (const char *)r->event.data.scalar.value;
	const yaml_char_t *tag = r->event.data.scalar.tag;
	bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	bool untyped = plain && !tag;

	if (check_tag(r, node, tag, ARGV("str", "int", "float", "bool", "null", "binary")) < 0)
		return -1;
	if (strlen(text) != r->event.data.scalar.length) {
		err_format(r->err, 0, "text cannot hold a NUL");
		return refuse(r, node, "Remove the \\0, or use single quotes to keep it as typed.");
	}
	if (plain && hint_check_plain(text, r->err) < 0)
		return node_blame(node, r->err);
	if (tag_is(tag, YAML_NULL_TAG) ||
	    (untyped && is_among(text, ARGV("", "~", "null", "Null", "NULL"))))
		return 0;
	node->kind = NODE_TEXT;
	node->text = untyped && str_eq(text, merge_key) ? merge_key : copy_text(r, text);
	node->base64 = tag_is(tag, STANDARD_TAG "binary");
	node->plain = untyped;
	node->cast = tag && !node->base64 && !tag_is(tag, YAML_STR_TAG);
	return 0;
}

static int read_node(struct reader *r, const char *key, size_t depth, struct node *out);

static int read_list(struct reader *r, struct node *list, size_t depth)
{
	AUTO(buf_free) struct buf items = { 0 };

	if (check_tag(r, list, r->event.data.sequence_start.tag, ARGV("seq")) < 0)
		return -1;
	for (;;) {
		struct node item;

		if (advance(r, list->key) < 0)
			return -1;
		if (r->event.type == YAML_SEQUENCE_END_EVENT)
			break;
		if (read_node(r, list->key, depth + 1, &item) < 0)
			return -1;
		buf_append(&items, &item, sizeof(item));
	}
	list->kind = NODE_LIST;
	set_items(r, list, &items);
	return 0;
}

/* Reads a key and its value. seen holds the map's earlier keys, and gains this one. */
static int read_pair(struct reader *r, const struct node *map, size_t depth, void **seen,
		     struct node *value)
{
	const struct node *first;
	struct node key;

	if (read_node(r, map->key, depth, &key) < 0)
		return -1;
	if (key.kind != NODE_TEXT || key.base64) {
		err_format(r->err, 0, "a key must be text");
		return refuse(r, &key,
			      "Write 'key: value'. Quote text such as null or {{ name }}.");
	}
	key.key = key.text;
	first = names_find(seen, key.text);
	if (first) {
		err_format(r->err, 0, "duplicate key, on lines %zu and %zu", first->line, key.line);
		return refuse(r, &key, "Remove one of them, or join their values.");
	}
	names_set(seen, key.text, &key);
	if (advance(r, key.text) < 0 || read_node(r, key.text, depth, value) < 0)
		return -1;
	value->line = key.line;
	return 0;
}

/* Adds the keys of a map, or of a list of maps, that have not been seen yet. */
static int merge(struct reader *r, const struct node *from, void **seen, struct buf *items)
{
	const struct node *maps = from->kind == NODE_LIST ? from->items : from;
	size_t count = from->kind == NODE_LIST ? from->len : 1;

	for (size_t m = 0; m < count; m++) {
		if (maps[m].kind != NODE_MAP) {
			err_format(r->err, 0, "only maps can be merged");
			return refuse(r, &maps[m], "Write '<<: *name' or '<<: [*one, *two]'.");
		}
		for (size_t i = 0; i < maps[m].len; i++) {
			const struct node *item = &maps[m].items[i];

			if (names_find(seen, item->key))
				continue;
			names_set(seen, item->key, item);
			buf_append(items, item, sizeof(*item));
		}
	}
	return 0;
}

static int read_map(struct reader *r, struct node *map, size_t depth)
{
	bool braces = r->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
	AUTO(buf_free) struct buf items = { 0 };
	AUTO(names_free) void *seen = NULL;
	struct node merged = { 0 };

	if (check_tag(r, map, r->event.data.mapping_start.tag, ARGV("map")) < 0)
		return -1;
	for (;;) {
		struct node value = { 0 };

		if (advance(r, map->key) < 0)
			return -1;
		if (r->event.type == YAML_MAPPING_END_EVENT)
			break;
		if (read_pair(r, map, depth + 1, &seen, &value) < 0)
			return -1;
		/* To YAML, {a:b} is one key with no value. */
		if (braces && value.kind == NODE_NULL && hint_check_colon(value.key, r->err) < 0)
			return node_blame(&value, r->err);
		if (value.key == merge_key)
			merged = value;
		else
			buf_append(&items, &value, sizeof(value));
	}
	if (merged.key && merge(r, &merged, &seen, &items) < 0)
		return -1;
	map->kind = NODE_MAP;
	set_items(r, map, &items);
	return 0;
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return event->data.scalar.anchor;
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return event->data.sequence_start.anchor;
	return event->data.mapping_start.anchor;
}

/* Reads the node that starts at the current event, and stops at its last. */
static int read_node(struct reader *r, const char *key, size_t depth, struct node *out)
{
	yaml_event_type_t type = r->event.type;
	const char *anchor;

	*out = (struct node){ .file = r->file, .line = r->event.start_mark.line + 1, .key = key };
	if (type == YAML_ALIAS_EVENT)
		return read_alias(r, out, depth);
	anchor = anchor_of(&r->event) ? copy_text(r, anchor_of(&r->event)) : NULL;
	if (type == YAML_SCALAR_EVENT && read_scalar(r, out) < 0)
		return -1;
	if (count_node(r, out, depth) < 0)
		return refuse(r, out, "Make the file smaller or flatter.");
	if (type == YAML_SEQUENCE_START_EVENT && read_list(r, out, depth) < 0)
		return -1;
	if (type == YAML_MAPPING_START_EVENT && read_map(r, out, depth) < 0)
		return -1;
	/* Named only once it is complete, so that nothing can contain itself. */
	if (anchor)
		names_set(&r->anchors, anchor, out);
	return 0;
}

/* Empty documents are skipped: a stray --- at either end makes one. */
static int read_stream(struct reader *r, struct node *root)
{
	while (r->event.type != YAML_STREAM_END_EVENT) {
		struct node next;

		if (advance(r, NULL) < 0)
			return -1;
		if (r->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (advance(r, NULL) < 0 || read_node(r, NULL, 1, &next) < 0)
			return -1;
		if (next.kind == NODE_NULL)
			continue;
		if (root->kind != NODE_NULL) {
			err_format(r->err, 0, "a second document starts here");
			return refuse(r, &next, "Remove the '---' above it, or split the file.");
		}
		*root = next;
	}
	return 0;
}

static void reader_free(struct reader *r)
{
	yaml_event_delete(&r->event);
	yaml_parser_delete(&r->parser);
	names_free(&r->anchors);
	doc_free(&(struct doc){ .memory = r->memory });
}

int doc_parse(const char *name, const void *data, size_t len, struct doc *out, struct err *err)
{
	AUTO(reader_free) struct reader r = { .bytes = data, .len = len, .err = err };
	struct node root = { .line = 1 };

	*out = (struct doc){ 0 };
	if (len > DOC_BYTES_MAX)
		return err_set(err, "%s is larger than %d bytes", name, DOC_BYTES_MAX);
	if (!yaml_parser_initialize(&r.parser))
		return err_set(err, "%s: out of memory", name);
	yaml_parser_set_input(&r.parser, feed, &r);
	r.file = copy_text(&r, name);
	root.file = r.file;
	if (read_stream(&r, &root) < 0)
		return -1;
	out->root = copy_bytes(&r, &root, sizeof(root));
	out->memory = take_ptr(&r.memory);
	return 0;
}

int doc_read(const char *path, struct doc *out, struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };

	*out = (struct doc){ 0 };
	if (file_read(path, DOC_BYTES_MAX, &content, err) < 0)
		return -1;
	return doc_parse(path, content.data, content.len, out, err);
}

void doc_free(struct doc *doc)
{
	while (doc->memory) {
		struct doc_memory *block = doc->memory;

		doc->memory = block->next;
		free(block);
	}
	doc->root = NULL;
}
