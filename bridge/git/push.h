/* The ref updates that one push asks for, read from git or from a message. Trusts neither. */
#pragma once

#include "common/wire/git.h"
#include "common/wire/msg.h"

#define PUSH_REFS_MAX 256

struct update {
	char *ref;                     /* in full; it has passed ref_name_check() */
	char old_oid[OID_HEX_LEN + 1]; /* empty if the ref is new */
	char new_oid[OID_HEX_LEN + 1]; /* empty to delete it */
	bool fast_forward;             /* old_oid is an ancestor of new_oid */
};

struct push {
	struct update items[PUSH_REFS_MAX];
	size_t len;
};

/* Adds the update in line, which is "OLD NEW REF" as git gives it to hooks. */
int push_add(struct push *push, struct cursor line, struct err *err);

void push_encode(const struct push *push, struct msg *msg);
int push_decode(const struct msg *msg, struct push *out, struct err *err);

void push_free(struct push *push);
