/* Names items by what they change, so that a plan or a saved choice outlives a shift of lines. */
#pragma once

#include "vmrun/review/pick/pick.h"

/* Gives each item an id of its own: a letter for its kind, then a digest. */
void item_ids_assign(struct item *items, size_t len);
