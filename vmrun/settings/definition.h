/* Reads and checks the definitions under `secrets:`. Runs nothing, and reads no key. */
#pragma once

#include "common/yaml/doc.h"
#include "vmrun/settings/keys.h"
#include "vmrun/settings/secret.h"

#define SECRET_DEFINITIONS_MAX 256

/* Adds each definition in a map. One with the name of an earlier one replaces it whole. */
int secret_define_all(const struct node *map, const struct layer *layer, struct secret_list *list,
		      struct err *err);

/* The rule that allows the host of an upstream, which starts with https://. The caller frees it. */
char *secret_upstream_rule(const char *upstream, struct err *err);

/* Returns NULL if there is none of that name. */
struct secret *secret_list_find(const struct secret_list *list, const char *name);

/* Appends a copy. */
void secret_list_add(struct secret_list *list, const struct secret *secret);
