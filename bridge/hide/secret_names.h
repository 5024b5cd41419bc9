/* The names under which credentials are commonly kept. Judges by name alone, and does no I/O. */
#pragma once

/*
 * The pattern that makes name, in a folder called parent, a secret or the backup of one; or NULL.
 * Case is ignored.
 */
const char *hide_secret_name(const char *parent, const char *name);

/* The same for the names of files that projects also commit, with no secret in them. */
const char *hide_secret_if_untracked(const char *name);
