/* A secret's definition, from `secrets:` in the settings. The key is never put on disk. */
#pragma once

#include "bridge/request_filter/filter.h"
#include "vmrun/state/store/places.h"

/* Under `lift`: every limit, the list of routes included. */
#define SECRET_LIFT_ALL "all"

struct settings;

/* As one file defines it, any field but the name may be missing. secret_resolve() completes it. */
struct secret {
	char *name;
	char *from_env; /* the key comes from this variable, or from the command below */
	struct strv from_command;
	char *upstream;
	char *header;
	char *prefix;  /* before the key in the header: "Bearer " for Authorization, unless set */
	char *key_env; /* the guest's variable for a placeholder key, or NULL */
	char *url_env; /* the guest's variable for the broker's URL, or NULL */
	struct request_filter filter;
	struct strv lifted; /* names of limits; a resolved filter no longer has them */

	bool replaces; /* it replaces an earlier definition, limits apart, and does not amend it */
	bool presumes_upstream; /* the user has not said that this key is for that upstream */
	struct buf key;         /* only in a launch, and wiped once the broker has it */
};

struct secret_list {
	struct secret *items;
	size_t len;
};

/*
 * Appends the secret of that name: the definition in settings over the one in defaults, which may
 * be NULL, with its vendor's limits.
 */
int secret_resolve(const struct settings *settings, const struct places *places, const char *name,
		   const struct secret_list *defaults, struct secret_list *out, struct err *err);

/* Calls secret_resolve() for each name, with the settings of the user and of repo. */
int secret_look_up(const struct places *places, const char *repo, const struct strv *names,
		   const struct secret_list *defaults, struct secret_list *out, struct err *err);

/*
 * Fails if url, the user's value of the secret's url-env, suggests that the key is for another
 * host. url may be NULL.
 */
int secret_check_gateway(const struct secret *secret, const struct places *places, const char *url,
			 struct err *err);

/* Gets the key from the environment or the command, and checks that it can stand in a header. */
int secret_read_key(const struct secret *secret, struct buf *key, struct err *err);

void secret_list_free(struct secret_list *list);
