/* Waits for several tasks at once. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/store/places.h"

/*
 * Returns the name, from names, of the first task that has ended or needs the user; or NULL. Of
 * those that had ended before the call, that is the one which did so first.
 */
const char *first_await(const struct places *places, const struct strv *names, struct err *err);
