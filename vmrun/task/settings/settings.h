/*
 * Settings, gathered from the user's file, the project's file and the options, in that order.
 * Trusts the user's file. The project's file may set only harmless keys until the user approves it.
 */
#pragma once

#include "common/yaml/doc.h"
#include "vmrun/task/settings/environment.h"
#include "vmrun/task/settings/keys.h"
#include "vmrun/task/settings/machines.h"
#include "vmrun/task/settings/secret.h"
#include "vmrun/task/settings/setup.h"
#include "vmrun/task/settings/trust.h"

#define SETTINGS_VALUES_MAX 2048

/* Every value that was given, in order. A zeroed struct is empty. */
struct settings {
	struct setting *items;
	size_t len;
	struct secret_list secrets; /* a later definition amends or replaces an earlier one */
	struct setup setup;         /* a later file's replaces an earlier one's */
	struct environments environments;
	struct machines machines;

	/* The contents of the last image and user-data settings, once they have been read. */
	struct recipe_chain chain;
	struct userdata userdata; /* request.type is 0 until it has been read */
};

/*
 * Adds the user's file, then the file of the checkout at repo. Either may be missing. Also reads
 * the recipes and user-data that the project's file names, which must be as they were approved.
 */
int settings_load(struct settings *settings, const struct places *places, const char *repo,
		  struct err *err);

/* Like settings_load(), but neither reads nor checks recipes and user-data. */
int settings_load_values(struct settings *settings, const struct places *places, const char *repo,
			 struct err *err);

/* Call this after the last setting is added: reads the recipes and user-data, if still unread. */
int settings_read_referenced(struct settings *settings, struct err *err);

int settings_add_user_file(struct settings *settings, const struct places *places, struct err *err);

/* For `vmrun trust`: adds a project's file, trusted or not, and fills file->referenced. */
int settings_preview(struct settings *settings, struct project_file *file, struct err *err);

/* Adds one entry of a map, whose key must be that of a setting. */
int settings_add_entry(struct settings *settings, const struct node *node,
		       const struct setting_source *source, struct err *err);

/* Adds an option of the command line. Does nothing if the option is not a setting. */
int settings_add_option(struct settings *settings, const char *name, const char *text,
			struct err *err);
int settings_check_option(const char *name, const char *text, struct err *err);

/* For a key that is no list: the last value that was given, which wins, or NULL. */
const struct setting *settings_last(const struct settings *settings, enum setting_key key);

/* The text or number of that value, or else of the key's default, or else NULL or 0. */
const char *settings_text(const struct settings *settings, enum setting_key key);
uint64_t settings_number(const struct settings *settings, enum setting_key key);

bool settings_has(const struct settings *settings, enum setting_key key, const char *text);

/* After a failed read: fails unless the file is missing, and warns if it exists as .yml. */
int settings_allow_missing(const char *yaml_path, const struct err *err);

void settings_free(struct settings *settings);
