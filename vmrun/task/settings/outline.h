/*
 * Shows a YAML document as it was parsed, with no comments and with aliases expanded. Its text can
 * mislead: to YAML, U+2028 and U+0085 end a comment, but editors show no line break there.
 */
#pragma once

#include <jansson.h>

#include "common/base/buf.h"
#include "common/yaml/doc.h"

/* Appends the items of a map or list as indented lines, with all text escaped. */
void outline_node(const struct node *node, int indent, struct buf *out);

/* Appends each line of text, escaped, after a bar that keeps it from passing for our own. */
void outline_text(const char *text, int indent, struct buf *out);

/* A new value, in which every scalar is a string or null. */
json_t *outline_json(const struct node *node);
