/* Lists of names, each with an object id: mostly refs. A zeroed struct is an empty list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/buf.h"
#include "common/wire/git.h"

struct oid {
	char hex[OID_HEX_LEN + 1]; /* empty for none */
};

struct ref {
	char *name;
	struct oid oid;
};

struct ref_list {
	struct ref *items;
	size_t len;
};

/* The id that text starts with. The result is empty if there is none, or it is all zeros. */
struct oid oid_parse(const char *text);

void ref_list_add(struct ref_list *list, const char *name, const char *oid);
/* Adds a line of the form "ID NAME", and ignores any other. */
void ref_list_add_line(struct ref_list *list, const char *line);
/* Appends such a line for each. */
void ref_list_print(const struct ref_list *list, struct buf *out);

void ref_list_sort(struct ref_list *list);

/* The id of name, or "". */
const char *ref_list_find(const struct ref_list *list, const char *name);
/* Whether a name that starts with prefix has this id. */
bool ref_list_has_oid(const struct ref_list *list, const char *prefix, const char *oid);

void ref_list_free(struct ref_list *list);
