/*
 * The table of settings. To add a setting, give it a key here, a row in keys.c, and a line in
 * docs/reference.md. Its option, help, completion, man page entry and `vmrun trust` follow the row.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/text/units.h"

#define SETTING_CPUS_MAX 64
#define SETTING_MEMORY_MIN (256 * MIB)
#define SETTING_STANDBY_MAX 16
#define SETTING_NAME_MAX 64 /* of a secret or an agent */
#define SETTING_NO_AGENT "none"
#define SETTING_THIS_MACHINE "local"

enum setting_key {
	SETTING_IMAGE,
	SETTING_ENVIRONMENT,
	SETTING_NIX_ROOT,
	SETTING_USER_DATA,
	SETTING_AGENT,
	SETTING_CPUS,
	SETTING_MEMORY,
	SETTING_DISK,
	SETTING_TIMEOUT,
	SETTING_ACCEL,
	SETTING_ON,
	SETTING_SHARE,
	SETTING_SHARE_HOME,
	SETTING_HIDE,
	SETTING_UNHIDE,
	SETTING_ENV,
	SETTING_ALLOW,
	SETTING_HOST_PORT,
	SETTING_ADDRESS_RANGE,
	SETTING_SECRET,
	SETTING_LIMITS,
	SETTING_STANDBY,
	SETTING_NOTIFY,
	SETTING_SETUP,
	SETTING_SECRETS,
	SETTING_MACHINES,
	SETTING_KEY_COUNT,
};

/* Where a value was written. */
struct setting_source {
	const char *dir;  /* the settings file's folder; NULL for the command line */
	bool is_checkout; /* so an agent may have written whatever is in dir */
};

/* One value. A list gives one struct for each item. */
struct setting {
	enum setting_key key;
	char *text;
	uint64_t number; /* CPUs, bytes, milliseconds, or 1 for true */
	char *origin;    /* for errors: "FILE:LINE: KEY" or "--OPTION" */
	bool is_from_project;
	const struct setting_source *source; /* set only while the value is being parsed */
};

/* Whether a project's file may set a key. The user's own file and options always may. */
enum setting_access {
	SETTING_NEEDS_TRUST,
	SETTING_HARMLESS,
	SETTING_USER_ONLY,
};

/* The commands that can take a setting as an option. */
enum {
	SETTING_IN_RUN = 1 << 0,
	SETTING_IN_RESUME = 1 << 1,
	SETTING_IN_STANDBY = 1 << 2,
};

/* A row of the table. */
struct setting_kind {
	const char *name;
	/* Checks value->text from a file or an option, may rewrite it, and sets value->number. */
	int (*parse)(struct setting *value, struct err *err);
	uint64_t min, max;        /* of a count */
	const char *default_text; /* as the user would write it; optional */
	bool takes_map;           /* with no parse(), it takes nothing else */
	bool is_list;             /* values add up; otherwise the last one wins */
	enum setting_access access;

	unsigned commands;      /* SETTING_IN_* */
	const char *option;     /* only if that is not spelt like the key */
	const char *value_name; /* see struct option; NULL for true or false */
	const char *help;       /* one line, to which the default or "can repeat" is added */
	const char *details;    /* more sentences, for the man page alone; optional */

	/*
	 * How `vmrun trust` ends "Every task of this project will:". In `effect`, {} stands for the
	 * value. describe() is for words that depend on the value. With neither: "Run with KEY:
	 * VALUE".
	 */
	const char *effect;
	char *(*describe)(const struct setting *value);
};

extern const struct setting_kind setting_kinds[SETTING_KEY_COUNT];

/* Each returns SETTING_KEY_COUNT if no setting has that name. */
enum setting_key setting_find_key(const char *name);
enum setting_key setting_find_option(const char *name);

/* Whether a project's file may give key this text, which can be NULL, without being trusted. */
bool setting_is_harmless(enum setting_key key, const char *text);

/* Fails if a project's file sets a key that is the user's alone. */
int setting_check_source(const struct setting_kind *kind, const struct setting_source *source,
			 struct err *err);

/* Checks that the first len bytes of name can name a variable of the environment. */
int setting_check_variable(const char *name, size_t len, struct err *err);
int setting_check_secret_name(const char *name, struct err *err);
int setting_check_agent_name(const char *name, struct err *err);

/* path, with the home folder in place of a leading "~". The caller frees it. */
char *setting_expand_home(const char *path);
