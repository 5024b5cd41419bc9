/* Guesses which files an .envrc reads, from its text alone. Trusts nothing in it. */
#pragma once

#include "common/base/strv.h"

#define ENVRC_INPUTS_MAX 64 /* further ones are passed over */

/* Appends the paths in the repository that come after `source`, `watch_file` and the like. */
void envrc_list_inputs(const struct strv *lines, struct strv *inputs);
