#include "tests/unit/common/yaml/dump.h"

void dump_node(const struct node *node, struct buf *out)
{
	bool map = node->kind == NODE_MAP;

	if (node->kind == NODE_NULL) {
		buf_puts(out, "~");
		return;
	}
	if (node->kind == NODE_TEXT) {
		buf_printf(out, "'%s'", node->text);
		return;
	}
	buf_puts(out, map ? "{" : "[");
	for (size_t i = 0; i < node->len; i++) {
		buf_puts(out, i ? "," : "");
		if (map)
			buf_printf(out, "%s:", node->items[i].key);
		dump_node(&node->items[i], out);
	}
	buf_puts(out, map ? "}" : "]");
}
