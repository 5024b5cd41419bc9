/* The users or the groups that a file names, each once, in the order that cloud-init makes them. */
#pragma once

#include "common/yaml/doc.h"

struct cc_account {
	char *name;
	const struct node *node;     /* where it was first named */
	const struct node *settings; /* a user's map, or NULL */
	struct strv members;         /* a group's */
};

struct cc_accounts {
	struct cc_account *items;
	size_t len;
};

/* Finds or adds the account. Returns it, valid until the next call, or NULL. */
struct cc_account *cc_account(struct cc_accounts *accounts, const char *name,
			      const struct node *node, struct err *err);
void cc_accounts_free(struct cc_accounts *accounts);

/* Appends a list of names, or a string of them with commas between. */
int cc_read_names(const struct node *node, struct strv *names, struct err *err);

/*
 * The values of a map whose keys are names, or NULL. They are sorted by key, because cloud-init
 * writes its configuration out so and reads it back. The caller frees the array.
 */
const struct node **cc_sort_by_key(const struct node *map, struct err *err);
