/*
 * Turns the checkout that the index describes into that of another commit, without looking at the
 * files that both have. So it takes little time, and what setup did to those files stays. It needs
 * no object of the old commit, which a partial clone or a moved submodule may lack.
 */
#pragma once

#include "images/guest/system/user.h"

struct update {
	const char *commit; /* NULL if the index has it already */
	bool lfs_differs;   /* the host has gained or lost LFS content since the old checkout */
};

int update_checkout(const struct user *user, const char *repo, const struct update *update,
		    struct err *err);
