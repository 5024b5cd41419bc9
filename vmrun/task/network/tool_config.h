/*
 * Reads the settings of this machine's package tools, whether or not the tools are installed. A
 * missing file is an empty one. One that cannot be read is an error, which quotes none of it.
 */
#pragma once

#include <jansson.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

#define TOOL_FILE_BYTES_MAX (1 << 20)

/* Keys and their values, in the order in which a tool reads them: the last of a key counts. */
struct tool_config {
	struct strv keys;
	struct strv values;
};

/* NULL if the variable is unset or empty. */
const char *tool_variable(const char *name);

/* The variable's value or else ~/IN_HOME, followed by rest. The caller frees it. */
char *tool_path(const char *variable, const char *in_home, const char *rest);

/* Appends "/REST" in each of XDG_CONFIG_DIRS, the most important last. */
void tool_system_paths(const char *rest, struct strv *paths);

/* Appends the words of a list that spaces or lines separate. text may be NULL. */
void tool_split(const char *text, struct strv *words);

/* Appends the text, less its byte order mark and carriage returns. */
int tool_file_read(const char *path, struct buf *text, struct err *err);

/* Each returns an object, or NULL on failure. */
json_t *tool_json_read(const char *path, struct err *err);
json_t *tool_toml_read(const char *path, struct err *err);

/* Sets *out to an object's string, if it has that key. Another type is an error. */
int tool_json_text(const json_t *object, const char *key, const char **out, struct err *err);
/* Appends an object's list of strings, if it has that key. */
int tool_json_list(const json_t *object, const char *key, struct strv *out, struct err *err);

/* The same text without the spaces around it. */
char *tool_trim(char *text);

/* Adds each line of the form KEY=VALUE, trimmed, that does not start with '#' or ';'. */
int tool_config_read(struct tool_config *config, const char *path, struct err *err);

/* Adds each variable that starts with prefix in any case, and is not empty, less that prefix. */
void tool_config_add_variables(struct tool_config *config, const char *prefix);

void tool_config_set(struct tool_config *config, const char *key, const char *value);
/* NULL if there is no such key. */
const char *tool_config_get(const struct tool_config *config, const char *key);
/* Whether no later entry has the index-th one's key. */
bool tool_config_counts(const struct tool_config *config, size_t index);
void tool_config_free(struct tool_config *config);
