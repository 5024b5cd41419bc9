#include "vmrun/task/home/merge.h"

#include <jansson.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"
#include "common/toml/toml.h"
#include "common/wire/guest.h"
#include "images/recipe/files.h"

/* Codex reads X.override.md in place of X.md. */
#define OVERRIDE_SUFFIX ".override.md"

static const struct buf *find_in_preset(const struct recipe *preset, const char *name)
{
	bool overrides = str_ends_with(name, OVERRIDE_SUFFIX);
	int len = (int)(strlen(name) - (overrides ? strlen(OVERRIDE_SUFFIX) : 0));
	AUTO_FREE char *path = xasprintf(GUEST_HOME "/%.*s%s", len, name, overrides ? ".md" : "");
	const struct buf *found = NULL;

	for (size_t i = 0; i < preset->file_count; i++) {
		for (size_t j = 0; j < preset->files[i].member_count; j++) {
			const struct recipe_member *member = &preset->files[i].members[j];

			if (S_ISREG(member->mode) && str_eq(member->path, path))
				found = &member->content;
		}
	}
	return found;
}

static char *skip_string(char *at)
{
	for (at++; *at && *at != '"'; at++)
		at += at[0] == '\\' && at[1];
	return at + (*at == '"');
}

/* Some agents allow comments and last commas in their JSON. Lines keep their numbers. */
static void blank_json_extras(char *at)
{
	char *comma = NULL;

	while (*at) {
		char *end = NULL;

		if (str_after(at, "//"))
			end = strchrnul(at, '\n');
		else if (str_after(at, "/*") && (end = strstr(at + 2, "*/")))
			end += 2;
		if (end) {
			for (; at < end; at++)
				*at = *at == '\n' ? '\n' : ' ';
			continue;
		}
		if (comma && strchr("]}", *at))
			*comma = ' ';
		if (!strchr(" \t\r\n", *at))
			comma = *at == ',' ? at : NULL;
		at = *at == '"' ? skip_string(at) : at + 1;
	}
}

static json_t *parse_json(const struct buf *text, struct err *err)
{
	AUTO_FREE char *plain = xstrdup(str_after(buf_str(text), UTF8_BOM) ?: buf_str(text));
	json_error_t error;
	json_t *json;

	blank_json_extras(plain);
	json = plain[strspn(plain, " \t\r\n")] ? json_loads(plain, 0, &error) : json_object();
	if (!json)
		err_format(err, 0, "line %d is not JSON", error.line);
	return json;
}

/* Returns a new reference. The parser has bounded the depth. */
static json_t *overlay(json_t *users, json_t *presets)
{
	const char *key;
	json_t *value;

	if (json_is_array(users) && json_is_array(presets)) {
		json_array_extend(users, presets);
	} else if (json_is_object(users) && json_is_object(presets)) {
		json_object_foreach(presets, key, value)
			json_object_set_new(users, key,
					    overlay(json_object_get(users, key), value));
	} else {
		return json_incref(presets);
	}
	return json_incref(users);
}

static char *merge_json(const struct buf *users, const struct buf *presets, struct err *err)
{
	json_auto_t *under = parse_json(users, err);
	json_auto_t *over = under ? parse_json(presets, err) : NULL;
	json_auto_t *both = over ? overlay(under, over) : NULL;

	return both ? json_dumps(both, JSON_INDENT(2)) : NULL;
}

static char *merge_toml(const struct buf *users, const struct buf *presets, struct err *err)
{
	size_t bad_line = 0;
	char *both = toml_overlay(buf_str(users), buf_str(presets), &bad_line);

	if (!both && bad_line > 0)
		err_format(err, 0, "line %zu is not TOML", bad_line);
	else if (!both)
		err_format(err, 0, "it has more than %d dots", TOML_DOTS_MAX);
	return both;
}

int merge_with_preset(const struct recipe *preset, const char *name, struct buf *content,
		      struct err *err)
{
	const struct buf *presets = find_in_preset(preset, name);
	AUTO_FREE char *both = NULL;

	if (!presets)
		return 0;
	if (str_ends_with(name, ".json"))
		both = merge_json(content, presets, err);
	else if (str_ends_with(name, ".toml"))
		both = merge_toml(content, presets, err);
	else
		both = xasprintf("%s\n%s", buf_str(presets), buf_str(content));
	if (!both)
		return err_wrap(err, "cannot add the agent's preset to it");
	buf_truncate(content, 0);
	buf_printf(content, "%s%s", both, str_ends_with(both, "\n") ? "" : "\n");
	return 0;
}
