/* Lists of variables, in which a later value replaces an earlier one. */
#pragma once

#include "common/base/strv.h"

/* Adds a copy of spec, NAME or NAME=VALUE, in place of any entry with the same name. */
void variables_set(struct strv *env, const char *spec);
