#include "vmrun/task/settings/outline.h"

#include <string.h>

#include "common/text/escape.h"

#define INDENT_STEP 2

void outline_text(const char *text, int indent, struct buf *out)
{
	while (*text) {
		size_t len = strcspn(text, "\n");

		buf_printf(out, "%*s| ", indent, "");
		escape_append(out, text, len, ESCAPE_BLOCK);
		buf_puts(out, "\n");
		text += len + (text[len] == '\n');
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): DOC_DEPTH_MAX bounds it */
void outline_node(const struct node *node, int indent, struct buf *out)
{
	for (size_t i = 0; i < node->len; i++) {
		const struct node *item = &node->items[i];
		bool has_lines = item->kind == NODE_TEXT && strchr(item->text, '\n');

		buf_printf(out, "%*s", indent, "");
		if (node->kind == NODE_MAP)
			escape_append(out, item->key, strlen(item->key), ESCAPE_LINE);
		buf_printf(out, "%s%s", node->kind == NODE_MAP ? ":" : "-",
			   item->base64 ? " !!binary" : "");
		if (item->kind == NODE_TEXT && !has_lines) {
			buf_puts(out, " ");
			escape_append(out, item->text, strlen(item->text), ESCAPE_LINE);
		}
		buf_puts(out, "\n");
		if (has_lines)
			outline_text(item->text, indent + INDENT_STEP, out);
		outline_node(item, indent + INDENT_STEP, out);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): DOC_DEPTH_MAX bounds it */
json_t *outline_json(const struct node *node)
{
	json_t *json;

	if (node->kind == NODE_NULL || node->kind == NODE_TEXT)
		return node->kind == NODE_TEXT ? json_string(node->text) : json_null();
	json = node->kind == NODE_MAP ? json_object() : json_array();
	for (size_t i = 0; i < node->len; i++)
		if (node->kind == NODE_MAP)
			json_object_set_new(json, node->items[i].key,
					    outline_json(&node->items[i]));
		else
			json_array_append_new(json, outline_json(&node->items[i]));
	return json;
}
