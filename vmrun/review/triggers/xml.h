/* A guest's XML as a tree of JSON values, less its comments and its layout. */
#pragma once

#include "common/base/cursor.h"
#include "common/record/record.h"

/* libxml2 takes quadratic time over one element's attributes. */
#define XML_EQUAL_SIGNS_MAX 10000

/*
 * The root's children by name, with a list for a name that repeats. Attributes are "@NAME" and text
 * is "#text". NULL if it is not well-formed UTF-8, or has a DTD, which could define entities.
 */
json_t *xml_parse(struct cursor text);
