/*
 * Reads a guest's body as JSON that every reader takes the same way: one object or array, in UTF-8,
 * with no name twice in an object. No I/O.
 */
#pragma once

#include <jansson.h>

#include "common/base/buf.h"

/* A value takes about a hundred times the room in memory that it can in the text. */
#define JSON_BODY_VALUES_MAX 1000000

/*
 * Returns the tree, or NULL. Half of a surrogate pair, which JavaScript writes when it has cut a
 * string there, is first replaced in text by U+FFFD. No error quotes the text.
 */
json_t *json_body_parse(struct buf *text, struct err *err);
