/* @pypi: the indexes in pip's settings or, if pip has none, in uv's. Both are set up in the guest.
 */
#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "vmrun/task/network/group.h"

struct indexes {
	char *main; /* NULL for PyPI */
	struct strv extra;
	struct strv trusted_hosts;
	char *proxy;
};

static void indexes_free(struct indexes *indexes)
{
	free(indexes->main);
	strv_free(&indexes->extra);
	strv_free(&indexes->trusted_hosts);
	free(indexes->proxy);
}

/* As pip spells a key: "INDEX_URL" and "--index-url" are both "index-url". */
static char *key_in(const char *section, const char *name)
{
	char *key = xasprintf("%s.%s", section, str_after(name, "--") ?: name);

	for (char *at = key + strlen(section); *at; at++)
		*at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
	return key;
}

static void continue_value(struct tool_config *config, const char *line)
{
	char **value = &config->values.items[config->values.len - 1];
	AUTO_FREE char *start = *value;

	*value = xasprintf("%s%s%s", start, *start ? "\n" : "", line);
}

/* Python's configparser: a line that is indented further than its key continues that key's value.
 */
static int read_pip_conf(struct tool_config *config, const char *path, struct err *err)
{
	AUTO(buf_wipe) struct buf text = { 0 };
	size_t key_indent = SIZE_MAX;
	const char *section = NULL;
	char *rest;

	if (tool_file_read(path, &text, err) < 0)
		return -1;
	rest = text.data;
	for (size_t number = 1; rest; number++) {
		size_t indent = strspn(rest, " \t");
		char *line = tool_trim(strsep(&rest, "\n"));
		AUTO_FREE char *key = NULL;

		if (!*line || *line == '#' || *line == ';')
			continue;
		if (indent > key_indent) {
			continue_value(config, line);
		} else if (*line == '[' && strchr(line, ']')) {
			section = strsep(&line, "]") + 1;
			key_indent = SIZE_MAX;
		} else if (section && strpbrk(line, "=:")) {
			key = key_in(section, tool_trim(strsep(&line, "=:")));
			tool_config_set(config, key, tool_trim(line));
			key_indent = indent;
		} else {
			return err_set(err, "%s:%zu: expected [SECTION], or NAME = VALUE below one",
				       path, number);
		}
	}
	return 0;
}

static const char *pip_setting(const struct tool_config *config, const char *name)
{
	for (const char *const *section = ARGV(":env:", "install", "global"); *section; section++) {
		AUTO_FREE char *key = key_in(*section, name);
		const char *value = tool_config_get(config, key);

		if (value && *value)
			return value;
	}
	return NULL;
}

/* As in pip, a PIP_CONFIG_FILE that exists takes the place of the user's files. */
static void list_pip_files(struct strv *paths)
{
	const char *chosen = tool_variable("PIP_CONFIG_FILE");

	if (chosen && str_eq(chosen, "/dev/null"))
		return;
	tool_system_paths("pip/pip.conf", paths);
	strv_push(paths, "/etc/pip.conf");
	if (chosen && file_exists(chosen)) {
		strv_push(paths, chosen);
		return;
	}
	strv_push_owned(paths, tool_path(NULL, ".pip", "/pip.conf"));
	strv_push_owned(paths, tool_path("XDG_CONFIG_HOME", ".config", "/pip/pip.conf"));
}

static int read_pip(struct indexes *indexes, struct err *err)
{
	AUTO(tool_config_free) struct tool_config variables = { 0 };
	AUTO(tool_config_free) struct tool_config config = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };

	list_pip_files(&paths);
	for (size_t i = 0; i < paths.len; i++)
		if (read_pip_conf(&config, paths.items[i], err) < 0)
			return -1;
	tool_config_add_variables(&variables, "PIP_");
	for (size_t i = 0; i < variables.keys.len; i++) {
		AUTO_FREE char *key = key_in(":env:", variables.keys.items[i]);

		tool_config_set(&config, key, variables.values.items[i]);
	}
	str_replace(&indexes->main,
		    pip_setting(&config, "index-url") ?: pip_setting(&config, "pypi-url"));
	tool_split(pip_setting(&config, "extra-index-url"), &indexes->extra);
	tool_split(pip_setting(&config, "trusted-host"), &indexes->trusted_hosts);
	str_replace(&indexes->proxy, pip_setting(&config, "proxy"));
	return 0;
}

/* An explicit index serves only the packages that a project ties to it. */
static int read_uv_toml(struct indexes *indexes, const char *path, struct err *err)
{
	json_auto_t *root = tool_toml_read(path, err);
	const char *main = NULL;
	const json_t *entry;
	size_t i;

	if (!root)
		return -1;
	if (tool_json_text(json_object_get(root, "pip"), "index-url", &main, err) < 0 ||
	    tool_json_text(root, "index-url", &main, err) < 0 ||
	    tool_json_list(root, "extra-index-url", &indexes->extra, err) < 0)
		return err_wrap(err, "%s", path);
	json_array_foreach(json_object_get(root, "index"), i, entry) {
		const char *url = json_string_value(json_object_get(entry, "url"));

		if (!url)
			return err_set(err, "%s: an index has no 'url'", path);
		if (json_is_true(json_object_get(entry, "default")))
			main = url;
		else if (!json_is_true(json_object_get(entry, "explicit")))
			strv_push(&indexes->extra, url);
	}
	if (main)
		str_replace(&indexes->main, main);
	return 0;
}

/* uv's variables may put "NAME=" before a URL. */
static const char *skip_name(const char *text)
{
	return str_after(text + strcspn(text, "=:"), "=") ?: text;
}

static int read_uv(struct indexes *indexes, struct err *err)
{
	AUTO_FREE char *user = tool_path("XDG_CONFIG_HOME", ".config", "/uv/uv.toml");
	const char *main = tool_variable("UV_DEFAULT_INDEX") ?: tool_variable("UV_INDEX_URL");
	AUTO(strv_free) struct strv extra = { 0 };

	if (read_uv_toml(indexes, "/etc/uv/uv.toml", err) < 0 ||
	    read_uv_toml(indexes, tool_variable("UV_CONFIG_FILE") ?: user, err) < 0)
		return -1;
	if (main)
		str_replace(&indexes->main, skip_name(main));
	tool_split(getenv("UV_INDEX"), &extra);
	tool_split(getenv("UV_EXTRA_INDEX_URL"), &extra);
	for (size_t i = 0; i < extra.len; i++)
		strv_push(&indexes->extra, skip_name(extra.items[i]));
	return 0;
}

/* Replaces *url with the guest's. */
static int add_index(struct group *group, char **url, const char *proxy, struct err *err)
{
	AUTO_FREE char *given = take_ptr(url);
	AUTO(source_free)
	struct source source = {
		.url = given,
		.kind = MIRROR_PAGES,
		.proxy = proxy,
		.index_names = ARGV("simple", "+simple"),
	};

	if (login_from_users_netrc(given, &source.login, err) < 0)
		return -1;
	*url = group_add_source(group, &source, err);
	return *url ? 0 : err_wrap(err, "an index of pip or uv");
}

static void add_list(struct buf *pip, const char *pip_key, struct buf *uv, const char *uv_key,
		     const struct strv *list)
{
	AUTO_FREE char *words = strv_join(list, " ");
	AUTO_FREE char *strings = strv_join(list, "\", \"");

	if (list->len == 0)
		return;
	buf_printf(pip, "%s = %s\n", pip_key, words);
	buf_printf(uv, "%s = [\"%s\"]\n", uv_key, strings);
}

static void set_files(struct group *group, const struct indexes *indexes)
{
	AUTO(buf_free) struct buf pip = { 0 };
	AUTO(buf_free) struct buf uv = { 0 };

	buf_puts(&pip, "[global]\n");
	if (indexes->main) {
		buf_printf(&pip, "index-url = %s\n", indexes->main);
		buf_printf(&uv, "index-url = \"%s\"\n", indexes->main);
	}
	add_list(&pip, "extra-index-url", &uv, "extra-index-url", &indexes->extra);
	add_list(&pip, "trusted-host", &uv, "allow-insecure-host", &indexes->trusted_hosts);
	group_set_file(group, "pip.conf", uv.len > 0 ? buf_str(&pip) : "");
	group_set_file(group, "uv.toml", buf_str(&uv));
}

int pypi_read(struct group *group, struct err *err)
{
	AUTO(indexes_free) struct indexes indexes = { 0 };

	if (read_pip(&indexes, err) < 0 ||
	    (!indexes.main && indexes.extra.len == 0 && read_uv(&indexes, err) < 0))
		return -1;
	if (!indexes.main)
		group_add_public(group, indexes.proxy);
	else if (add_index(group, &indexes.main, indexes.proxy, err) < 0)
		return -1;
	for (size_t i = 0; i < indexes.extra.len; i++)
		if (add_index(group, &indexes.extra.items[i], indexes.proxy, err) < 0)
			return -1;
	for (size_t i = 0; i < indexes.trusted_hosts.len; i++)
		if (group_check_plain(indexes.trusted_hosts.items[i], "trusted-host", err) < 0)
			return -1;
	set_files(group, &indexes);
	return 0;
}
