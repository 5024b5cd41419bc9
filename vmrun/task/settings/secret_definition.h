/* Reads and checks the definitions under `secrets:`. Runs nothing, and reads no key. */
#pragma once

#include "common/net/url.h"
#include "common/yaml/doc.h"
#include "vmrun/task/settings/keys.h"
#include "vmrun/task/settings/secret.h"

#define SECRET_DEFINITIONS_MAX 256
#define SECRET_LIST_MAX 256 /* in one definition: its routes, rules, places, or lifted limits */
#define SECRET_DEFAULT_HEADER "Authorization"

/* Adds each definition in a map. A name that is defined already gets secret_overlay(). */
int secret_define_all(const struct node *map, const struct setting_source *layer,
		      struct secret_list *list, struct err *err);

/* The parts of the upstream, which the secret must have. */
struct url secret_upstream(const struct secret *secret);

/* Whether the secret's upstream has the host and the port of the URL in text. */
bool secret_is_on_host(const struct secret *secret, const char *text);

/* Lays a later definition over secret. Limits, routes and lifts always add up. */
void secret_overlay(struct secret *secret, const struct secret *later);

/* After the last layer: checks that nothing is missing, and fills in the defaults. */
int secret_complete(struct secret *secret, struct err *err);

const char *secret_default_prefix(const char *header);

/* Returns NULL if there is none of that name. */
struct secret *secret_list_find(const struct secret_list *list, const char *name);

/* Appends a copy, and returns the copy. */
struct secret *secret_list_add(struct secret_list *list, const struct secret *secret);
