/*
 * Turns the checkout of one commit into that of another, without looking at the files that both
 * have. So it takes little time, and what setup did to those files stays.
 */
#pragma once

#include "images/guest/system/user.h"

struct update {
	const char *from; /* the commit that the index has. The repository may lack its objects */
	const char *to;
	bool lfs_differs; /* the host has gained or lost LFS content since from was checked out */
};

int update_checkout(const struct user *user, const char *repo, const struct update *update,
		    struct err *err);
