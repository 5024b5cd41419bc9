/*
 * Files that the user's git would pass through a filter, such as git-crypt, on their way into a
 * commit. A pick runs no filter, and would commit them as plain text.
 */
#pragma once

#include "vmrun/pick/pick.h"
#include "vmrun/pick/pointers.h"

/* Fails if a chosen item gives content to such a file, by the checkout's attributes or the base's.
 */
int filtered_refuse(const struct pick *pick, const struct checkout *checkout,
		    struct pointers *pointers, struct err *err);
