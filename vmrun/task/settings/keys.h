/* The keys of the settings, each with the one parser that both a flag and a file go through. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/text/units.h"

#define SETTING_CPUS_MAX 64
#define SETTING_MEMORY_MIN (256 * MIB)
#define SETTING_DISK_MAX (1024 * GIB)
#define SETTING_STANDBY_MAX 16
#define SETTING_NAME_MAX 64 /* of a secret or an agent */
#define SETTING_NO_AGENT "none"

enum setting_key {
	SETTING_IMAGE,
	SETTING_USER_DATA,
	SETTING_AGENT,
	SETTING_CPUS,
	SETTING_MEMORY,
	SETTING_DISK,
	SETTING_TIMEOUT,
	SETTING_ACCEL,
	SETTING_SHARE,
	SETTING_SHARE_HOME,
	SETTING_HIDE,
	SETTING_UNHIDE,
	SETTING_ENV,
	SETTING_ALLOW,
	SETTING_SECRET,
	SETTING_LIMITS,
	SETTING_STANDBY,
	SETTING_SECRETS, /* a map of definitions, with no flag and no parser here */
	SETTING_KEY_COUNT,
};

/* One value. A list gives one of these for each item. */
struct setting {
	enum setting_key key;
	char *text;
	uint64_t number; /* CPUs, bytes, milliseconds, or 1 for yes */
	char *origin;    /* "FILE:LINE: KEY" or "--KEY" */
};

/* Where a value was written. */
struct layer {
	const char *dir;  /* the file's folder; NULL for the command line */
	bool is_checkout; /* so an agent may have written whatever is in dir */
};

struct setting_kind {
	const char *name;
	/* Checks value->text, which it may spell anew, and sets value->number. */
	int (*parse)(struct setting *value, const struct layer *layer, struct err *err);
	bool is_list;
	bool is_harmless; /* see setting_is_harmless() */
};

extern const struct setting_kind setting_kinds[SETTING_KEY_COUNT];

/* Returns SETTING_KEY_COUNT if there is none of that name. */
enum setting_key setting_find_key(const char *name);

/* Whether a project's file may give key this text, which can be NULL, without being trusted. */
bool setting_is_harmless(enum setting_key key, const char *text);

/* Checks that the first len bytes of name can name a variable of the environment. */
int setting_check_variable(const char *name, size_t len, struct err *err);
int setting_check_secret_name(const char *name, struct err *err);
int setting_check_agent_name(const char *name, struct err *err);

/* path, with the home folder in place of a leading "~". The caller frees it. */
char *setting_expand_home(const char *path);
