#include "vmrun/task/network/tool_config.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/toml/toml.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\n"

const char *tool_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

char *tool_path(const char *variable, const char *in_home, const char *rest)
{
	const char *start = variable ? tool_variable(variable) : NULL;

	return start ? xasprintf("%s%s", start, rest)
		     : xasprintf("%s/%s%s", getenv("HOME") ?: "", in_home, rest);
}

void tool_system_paths(const char *rest, struct strv *paths)
{
	const char *list = tool_variable("XDG_CONFIG_DIRS") ?: "/etc/xdg";
	AUTO(strv_free) struct strv dirs = { 0 };

	strv_split(&dirs, list, strlen(list), ':');
	for (size_t i = dirs.len; i > 0; i--)
		if (dirs.items[i - 1][0] == '/')
			strv_push_owned(paths, xasprintf("%s/%s", dirs.items[i - 1], rest));
}

void tool_split(const char *text, struct strv *words)
{
	while (text && *(text += strspn(text, SPACES))) {
		strv_push_owned(words, xstrndup(text, strcspn(text, SPACES)));
		text += strcspn(text, SPACES);
	}
}

int tool_file_read(const char *path, struct buf *text, struct err *err)
{
	AUTO(buf_wipe) struct buf raw = { 0 };
	const char *at;

	if (file_read(path, TOOL_FILE_BYTES_MAX, &raw, err) < 0)
		return err->code == ENOENT || err->code == ENOTDIR ? 0 : -1;
	if (strlen(buf_str(&raw)) < raw.len) {
		err_format(err, 0, "%s has NUL bytes in it", path);
		return err_hint(err, "Save it as UTF-8.");
	}
	for (at = str_after(buf_str(&raw), BYTE_ORDER_MARK) ?: buf_str(&raw); *at; at++)
		if (*at != '\r' || at[1] != '\n')
			buf_append(text, *at == '\r' ? "\n" : at, 1);
	return 0;
}

json_t *tool_json_read(const char *path, struct err *err)
{
	AUTO(buf_wipe) struct buf text = { 0 };
	json_auto_t *root = NULL;
	json_error_t fault;

	if (tool_file_read(path, &text, err) < 0)
		return NULL;
	if (strspn(buf_str(&text), SPACES) == text.len)
		return json_object();
	root = json_loads(buf_str(&text), 0, &fault);
	if (json_is_object(root))
		return json_incref(root);
	err_format(err, 0, "%s:%d: this is not a valid JSON object", path, root ? 1 : fault.line);
	return NULL;
}

json_t *tool_toml_read(const char *path, struct err *err)
{
	AUTO(buf_wipe) struct buf text = { 0 };
	AUTO_FREE char *converted = NULL;
	size_t line = 1;
	json_t *root;

	if (tool_file_read(path, &text, err) < 0)
		return NULL;
	converted = toml_to_json(buf_str(&text), text.len, &line);
	root = converted ? json_loads(converted, 0, NULL) : NULL;
	if (!root)
		err_format(err, 0, "%s:%zu: this is not valid TOML", path, line);
	return root;
}

int tool_json_text(const json_t *object, const char *key, const char **out, struct err *err)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_string(value))
		*out = json_string_value(value);
	else if (value && !json_is_null(value))
		return err_set(err, "'%s' must be a string", key);
	return 0;
}

int tool_json_list(const json_t *object, const char *key, struct strv *out, struct err *err)
{
	const json_t *list = json_object_get(object, key);
	bool is_valid = !list || json_is_null(list) || json_is_array(list);

	for (size_t i = 0; is_valid && i < json_array_size(list); i++) {
		is_valid = json_is_string(json_array_get(list, i));
		if (is_valid)
			strv_push(out, json_string_value(json_array_get(list, i)));
	}
	return is_valid ? 0 : err_set(err, "'%s' must be a list of strings", key);
}

char *tool_trim(char *text)
{
	size_t len = strlen(text);

	while (len > 0 && isspace((unsigned char)text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, SPACES);
}

int tool_config_read(struct tool_config *config, const char *path, struct err *err)
{
	AUTO(buf_wipe) struct buf text = { 0 };

	if (tool_file_read(path, &text, err) < 0)
		return -1;
	for (char *rest = text.data; rest;) {
		char *value = tool_trim(strsep(&rest, "\n"));
		char *key = strsep(&value, "=");

		if (value && *key != '#' && *key != ';')
			tool_config_set(config, tool_trim(key), tool_trim(value));
	}
	return 0;
}

void tool_config_add_variables(struct tool_config *config, const char *prefix)
{
	for (char **variable = environ; variable && *variable; variable++) {
		AUTO_FREE char *key = xstrdup(*variable);
		char *value = key;

		strsep(&value, "=");
		if (value && *value && strncasecmp(key, prefix, strlen(prefix)) == 0)
			tool_config_set(config, key + strlen(prefix), value);
	}
}

void tool_config_set(struct tool_config *config, const char *key, const char *value)
{
	strv_push(&config->keys, key);
	strv_push(&config->values, value);
}

const char *tool_config_get(const struct tool_config *config, const char *key)
{
	for (size_t i = config->keys.len; i > 0; i--)
		if (str_eq(config->keys.items[i - 1], key))
			return config->values.items[i - 1];
	return NULL;
}

bool tool_config_counts(const struct tool_config *config, size_t index)
{
	return tool_config_get(config, config->keys.items[index]) == config->values.items[index];
}

void tool_config_free(struct tool_config *config)
{
	strv_free(&config->keys);
	strv_free(&config->values);
}
