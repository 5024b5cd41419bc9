/* A tree as one line, so that a test can state all of it: {a:'x',b:['y',~]}. */
#pragma once

#include "common/base/buf.h"
#include "common/yaml/doc.h"

void dump_node(const struct node *node, struct buf *out);
