/*
 * All that another machine needs to build a task's image, as JSON: the settings as they were merged
 * and trusted, and the recipes and user-data as they were read. The reader opens no file.
 */
#pragma once

#include "common/record/record.h"
#include "vmrun/task/settings/settings.h"

/* Each returns a new value. Definitions of secrets are left out. */
json_t *build_inputs_write_settings(const struct settings *settings);
json_t *build_inputs_write_recipe(const struct recipe *recipe);

/* Each fills a zeroed *out, which must be freed even on failure, and returns whether all was sound.
 */
bool build_inputs_read_settings(const json_t *json, struct settings *out);
bool build_inputs_read_recipe(const json_t *json, struct recipe *out);
