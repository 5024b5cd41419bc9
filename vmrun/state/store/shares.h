/* A task's shares: the host's folders that its guest can read, each as /shares/NAME. */
#pragma once

#include "common/base/strv.h"

struct share {
	char *name; /* may hold '=', but no '/' */
	char *dir;  /* absolute, and free of symlinks */
};

/* A zeroed struct is an empty list. */
struct shares {
	struct share *items;
	size_t len;
};

/* Adds copies of name and dir. It checks nothing: see shares_add() for what a user typed. */
void shares_push(struct shares *shares, const char *name, const char *dir);

/* Adds a copy of each share in from, but for any that is called except, which may be NULL. */
void shares_copy(struct shares *to, const struct shares *from, const char *except);

/* The folder of the share with this name, or NULL. */
const char *shares_find(const struct shares *shares, const char *name);

/* To and from NAME=DIR, as records store a share. Parsing returns false for any other text. */
void shares_format(const struct shares *shares, struct strv *out);
bool shares_parse(const struct strv *texts, struct shares *out);

void shares_free(struct shares *shares);
