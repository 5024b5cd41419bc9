/* The file names under which credentials are commonly kept. No I/O. */
#pragma once

/*
 * The pattern that makes name, in a folder called parent, a secret or the backup of one; or NULL.
 * Case is ignored.
 */
const char *hide_secret_name(const char *parent, const char *name);

/* The same for names that projects also commit without a secret, such as credentials.json. */
const char *hide_secret_if_untracked(const char *name);
