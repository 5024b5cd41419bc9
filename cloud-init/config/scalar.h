/*
 * Scalars as cloud-init sees them. Its YAML 1.1 gives unquoted text a type, so 0755 is 493 and no
 * is false. Where that would change what was written, these functions fail and say so.
 */
#pragma once

#include "common/yaml/doc.h"

enum cc_type {
	CC_STRING,
	CC_BOOL,
	CC_INT,
	CC_FLOAT,
	CC_DATE,
	CC_OTHER, /* a time, a lone = or <<, or whatever a tag has cast */
};

/* The type of text, if it is not quoted. */
enum cc_type cc_plain_type(const char *text);
/* CC_STRING for whatever is no scalar. */
enum cc_type cc_type_of(const struct node *node);

bool cc_is_absent(const struct node *node);
/* Whether node is absent, or an unquoted false or 0. */
bool cc_is_off(const struct node *node);
/* Whether it is off, or is a text, list or map with nothing in it. */
bool cc_is_empty(const struct node *node);

/* Each of these leaves *out as it is if node is absent. */

/* For a key where cloud-init needs a string. */
int cc_string(const struct node *node, const char **out, struct err *err);
/* Where cloud-init turns any value into text: 5 and 0.5 pass, and 05 and 0.50 do not. */
int cc_printed(const struct node *node, const char **out, struct err *err);
/* Where cloud-init knows the words for true and false, quoted or not. */
int cc_flag(const struct node *node, bool *out, struct err *err);
/* Where cloud-init uses Python's rule: any string is true, and an empty value is false. */
int cc_truthy(const struct node *node, bool *out, struct err *err);

/* The items of a list, or else node itself unless it is absent. */
const struct node *cc_items(const struct node *node, size_t *count);

/* Whether text is empty, or is a letter or digit followed by letters, digits and marks. */
bool cc_is_word(const char *text, const char *marks);
/* Whether key is one of keys, which ends in NULL. */
bool cc_is_among(const char *key, const char *const *keys);

/* A copy of text without the white space around it. */
char *cc_trim(const char *text);

/* Completes the error that has just been set with its fix and its place. Returns -1. */
int cc_refuse(const struct node *node, const char *fix, struct err *err);
