/* What `vmrun trust` shows: the effect of a project's settings, in words or as JSON. */
#pragma once

#include <jansson.h>

#include "vmrun/task/settings/settings.h"

/* Appends an escaped line for each of the project's settings, asked. own holds the user's. */
void settings_describe(const struct settings *asked, const struct settings *own, struct buf *out);

/* The same as an object with the file's keys, which the caller releases. */
json_t *settings_to_json(const struct settings *asked, const struct settings *own);

/* Appends what each recipe and the user-data say. Nothing is cut short, so nothing can hide. */
void referenced_files_show_contents(const struct referenced_files *files, struct buf *out);

/* These list the files that the approval covers, and mark which trust_check() found changed. */
void referenced_files_describe(const struct referenced_files *files, struct buf *out);
json_t *referenced_files_to_json(const struct referenced_files *files);
