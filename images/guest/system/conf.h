/* Reads an image's settings for a boot or a login. What cannot be read counts as empty. */
#pragma once

#include "common/base/strv.h"

#define CONF_FILE_MAX (1 << 20)

/* Appends a file's lines, trimmed, less the empty ones and the comments. */
void conf_read_file(const char *path, struct strv *lines);

/*
 * The same for each *.conf in the folders of this name, such as sysctl.d, by systemd's rules: in
 * the order of their names, where a file in /etc hides its namesake in /usr/lib. root goes before
 * every path, and is empty except in tests.
 */
void conf_read_folders(const char *root, const char *name, struct strv *lines);

/* Cuts the white space off both ends, in place. */
char *conf_trim(char *text);
