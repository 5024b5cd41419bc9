/*
 * Settings, gathered from the user's file, the project's file and the flags, in that order. Trusts
 * the user's file; the project's may set only what is harmless until the user has approved it.
 */
#pragma once

#include "vmrun/settings/keys.h"
#include "vmrun/settings/secret.h"
#include "vmrun/settings/trust.h"

#define SETTINGS_USER_FILE "config.yaml"
#define SETTINGS_VALUES_MAX 2048

/* Every value that was given, in order. A zeroed struct is empty. */
struct settings {
	struct setting *items;
	size_t len;
	struct secret_list secrets; /* a later definition has replaced an earlier of its name */
};

/* Adds the user's file, then that of the checkout whose top is repo. Either may be missing. */
int settings_load(struct settings *settings, const struct places *places, const char *repo,
		  struct err *err);

int settings_add_user_file(struct settings *settings, const struct places *places, struct err *err);

/* Adds all of a project's file, trusted or not: for showing what it asks for. */
int settings_preview(struct settings *settings, const struct project_file *file, struct err *err);

/* Adds an option of the command line. One that is no setting is passed over. */
int settings_add_flag(struct settings *settings, const char *name, const char *text,
		      struct err *err);

/* The value that wins for a key that takes only one, or NULL. */
const struct setting *settings_last(const struct settings *settings, enum setting_key key);

/* The definition of a secret, or NULL with an error that says where to write one. */
struct secret *settings_find_secret(const struct settings *settings, const struct places *places,
				    const char *name, struct err *err);

void settings_free(struct settings *settings);
