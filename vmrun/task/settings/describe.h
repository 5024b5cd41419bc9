/* What a project's file asks for, told to the user who is to approve it. */
#pragma once

#include <jansson.h>

#include "vmrun/task/settings/settings.h"

/* Appends a line for each value of asked, escaped. own holds the user's settings. */
void settings_describe(const struct settings *asked, const struct settings *own, struct buf *out);

/* The same as an object with the file's keys, which the caller releases. */
json_t *settings_to_json(const struct settings *asked, const struct settings *own);

/* Likewise for the files that it names, once trust_check() has judged them. */
void referenced_files_describe(const struct referenced_files *files, struct buf *out);
json_t *referenced_files_to_json(const struct referenced_files *files);
