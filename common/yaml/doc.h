/*
 * The one YAML reader. It trusts no file: size, depth and the expansion of aliases are limited.
 * Scalars stay text until a caller asks for a type, so "no" and "1.10" mean what their key wants.
 * Every error starts with the file and the line, and names the key.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/base/strv.h"

#define DOC_BYTES_MAX (4 << 20) /* of a file, and of its text once aliases are expanded */
#define DOC_NODES_MAX 200000    /* keys and values, those that aliases repeat among them */
#define DOC_DEPTH_MAX 64
#define DOC_DIRECTIVES_MAX 16 /* lines that start with %TAG */

enum node_kind {
	NODE_NULL, /* nothing, or a plain ~ or null */
	NODE_TEXT,
	NODE_LIST,
	NODE_MAP,
};

/* Aliases and merge keys are resolved. It lives as long as its document. */
struct node {
	enum node_kind kind;
	const char *file;
	size_t line; /* in a map, that of its key */
	/* Under which it stands. A list's items have their list's, and the top has NULL. */
	const char *key;

	const char *text; /* NODE_TEXT: valid UTF-8, with no NUL */
	bool base64; /* text was tagged !!binary and is still encoded; node_text() refuses it */
	/* For formats whose own reader gives scalars a type. */
	bool plain; /* text had no quotes and no tag */
	bool cast;  /* text was tagged !!int, !!float or !!bool */
	const struct node
		*items; /* NODE_LIST and NODE_MAP: in the file's order, merged keys last */
	size_t len;
};

struct doc {
	const struct node *root; /* NODE_NULL for an empty file */
	struct doc_memory *memory;
};

/* On failure *out is zeroed, and err->code is ENOENT if there is no such file. */
int doc_read(const char *path, struct doc *out, struct err *err);
/* name stands for the file in errors. */
int doc_parse(const char *name, const void *data, size_t len, struct doc *out, struct err *err);
void doc_free(struct doc *doc);

/* Fails unless node is a map (or null) with none but these keys, and suggests the near spelling. */
int node_check_map(const struct node *node, const char *const *keys, struct err *err);
/* Fails unless node is a list (or null). */
int node_check_list(const struct node *node, struct err *err);

/* The value of key, or NULL if map has none, is NULL or is no map. */
const struct node *node_get(const struct node *map, const char *key);

/* Each of these leaves *out as it is if node is NULL or NODE_NULL. */
int node_text(const struct node *node, const char **out, struct err *err);
int node_bool(const struct node *node, bool *out, struct err *err);
int node_u64(const struct node *node, uint64_t min, uint64_t max, uint64_t *out, struct err *err);
/* One of choices, which ends in NULL, as its index. */
int node_choice(const struct node *node, const char *const *choices, size_t *out, struct err *err);
/* Appends a list of texts, or one text on its own. */
int node_texts(const struct node *node, struct strv *out, struct err *err);

/* Puts the node's file, line and key before an error about its value. Returns -1. */
int node_blame(const struct node *node, struct err *err);
