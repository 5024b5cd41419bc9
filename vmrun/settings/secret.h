/* A secret's definition, from `secrets:` in the settings. The key itself is never stored. */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"
#include "vmrun/store/places.h"

struct secret {
	char *name;
	char *from_env; /* or */
	struct strv from_command;
	char *upstream;
	char *header;
	char *prefix;  /* before the key in the header: "Bearer " for Authorization, unless set */
	char *key_env; /* in the guest; NULL if not wanted */
	char *url_env;
};

struct secret_list {
	struct secret *items;
	size_t len;
};

/*
 * Appends the definition of each name, from the user's settings and those of the checkout at repo,
 * or else from defaults, which may be NULL.
 */
int secret_look_up(const struct places *places, const char *repo, const struct strv *names,
		   const struct secret_list *defaults, struct secret_list *out, struct err *err);

/* Gets the key from the environment or the command, and checks that it can stand in a header. */
int secret_read_key(const struct secret *secret, struct buf *key, struct err *err);

void secret_list_free(struct secret_list *list);
