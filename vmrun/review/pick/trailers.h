/* Ends a commit message as `git commit --signoff --trailer` would. */
#pragma once

#include "vmrun/state/checkout/checkout.h"

struct trailers {
	bool signoff;
	struct strv lines; /* as for `git interpret-trailers --trailer` */
};

/*
 * Returns the message with its trailers, which the caller frees, or NULL. A command that the user's
 * trailer.* settings name runs in a new, empty folder under private_dir, since the working tree may
 * hold a guest's files.
 */
char *trailers_add(const struct trailers *trailers, const struct checkout *checkout,
		   const char *private_dir, const char *message, struct err *err);
