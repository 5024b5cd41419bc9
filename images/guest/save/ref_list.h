/* Lists of named object ids. A zeroed struct is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/buf.h"
#include "common/wire/git.h"

struct oid {
	char hex[OID_HEX_LEN + 1]; /* empty for none */
};

struct tip {
	char *name;
	struct oid oid;
};

struct tips {
	struct tip *items;
	size_t len;
};

/* The id that text starts with, or none. */
struct oid oid_parse(const char *text);

void tips_add(struct tips *tips, const char *name, const char *oid);
/* Adds a line of the form "ID NAME", and ignores any other. */
void tips_add_line(struct tips *tips, const char *line);
/* Appends such a line for each. */
void tips_print(const struct tips *tips, struct buf *out);

void tips_sort(struct tips *tips);

/* The id of name, or "". */
const char *tips_find(const struct tips *tips, const char *name);
/* Whether a name that starts with prefix has this id. */
bool tips_hold(const struct tips *tips, const char *prefix, const char *oid);

void tips_free(struct tips *tips);
