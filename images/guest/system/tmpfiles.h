/* Fills /run, which each boot empties, as a login and the image's packages expect to find it. */
#pragma once

/*
 * Makes the folders and symlinks in /run that we or the image's tmpfiles.d name. Other kinds of
 * line are skipped, and a failure is a warning on the console. root goes before every path, and is
 * empty except in tests.
 */
void tmpfiles_create(const char *root);
