/* Chooses the branch below saved/ for a piece of work, under a name that the host accepts. */
#pragma once

#include <stdint.h>

#include "images/guest/save/ref_list.h"

#define BRANCH_NAME_MAX 180 /* bytes below saved/ */

/*
 * The ref for a name such as "heads/topic", which the caller frees. Unusual bytes become %XX. A
 * name that is too long, or clashes with a ref in taken, is flattened and ends in a hash.
 */
char *branch_name_choose(const char *name, const struct ref_list *taken);

/* Whether ref can exist beside all those in taken. */
bool branch_name_is_free(const char *ref, const struct ref_list *taken);

/* FNV-1a. */
uint64_t branch_name_hash(const char *text);
