/* Turns names from the agent's repositories into ones that the host takes. */
#pragma once

#include <stdint.h>

#include "images/guest/save/ref_list.h"

#define SAVE_NAME_MAX 180 /* bytes below saved/ */

/*
 * The ref for a name such as "heads/topic", which the caller frees. Unusual bytes become %XX. A
 * name that is too long, or clashes with one in taken, is flattened and ends in a hash.
 */
char *save_name_choose(const char *name, const struct tips *taken);

/* Whether ref can exist beside all those in taken. */
bool save_name_is_free(const char *ref, const struct tips *taken);

uint64_t save_name_hash(const char *text);
