/* The few settings that we keep in /etc. A file that is already right is not written again. */
#pragma once

#include "common/base/err.h"

/* Records name in hostname, and in hosts, whose other lines stay. fqdn may be NULL. */
int etc_set_hostname(const char *etc_dir, const char *name, const char *fqdn, struct err *err);

/*
 * Lets every user's git work in a repository of another's, as root's must in the shares, and gives
 * it an identity for commits. Any other setting of an identity overrides that.
 */
int etc_set_up_git(const char *etc_dir, struct err *err);
