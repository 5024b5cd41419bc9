/* A new branch in the user's checkout. No ref that exists is ever moved, nor any HEAD. */
#pragma once

#include "vmrun/state/checkout/checkout.h"

/* Fails unless name is good for a branch, and free. */
int branch_check_new(const struct checkout *checkout, const char *name, struct err *err);

/* Checks that again, then makes the branch in one step, with reason in its reflog. */
int branch_create(const struct checkout *checkout, const char *name, const char *commit,
		  const char *reason, struct err *err);
