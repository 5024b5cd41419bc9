/* The settings that the host wrote for the guest's package tools, and where each tool finds them.
 */
#pragma once

#include "common/wire/msg.h"

/*
 * Stores the request's files in dir, and links to them from below root. Removes the links that an
 * earlier boot left, if their files are gone.
 */
int tool_files_apply(const char *dir, const char *root, const struct msg *request, struct err *err);

/* Appends the variables that those files set. */
void tool_files_list_variables(const char *dir, struct strv *env);
