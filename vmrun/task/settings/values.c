#include "vmrun/task/settings/values.h"

#include <ctype.h>
#include <inttypes.h>

#include "bridge/hide/globs.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/limits/limits.h"
#include "common/net/name_range.h"
#include "common/net/rule.h"
#include "images/recipe/recipe.h"
#include "images/store/registry_ref.h"
#include "vmrun/state/link/ssh.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/task/settings/environment.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

int setting_check_variable(const char *name, size_t len, struct err *err)
{
	if (len == 0 || isdigit((unsigned char)name[0]) ||
	    strspn(name, LETTERS_AND_DIGITS "_") < len)
		return err_set(err, "'%.*s' cannot be the name of a variable", (int)len, name);
	return 0;
}

static bool is_name(const char *text)
{
	size_t len = strspn(text, LETTERS_AND_DIGITS "._-");

	return isalnum((unsigned char)text[0]) && !text[len] && len <= SETTING_NAME_MAX;
}

int setting_check_secret_name(const char *name, struct err *err)
{
	if (is_name(name))
		return 0;
	/* Not quoted: it may be the key itself, given by mistake. */
	err_format(err, 0, "that cannot be the name of a secret");
	return err_hint(err, "Use up to %d letters, digits, '.', '_' and '-'.", SETTING_NAME_MAX);
}

int setting_check_agent_name(const char *name, struct err *err)
{
	if (is_name(name))
		return 0;
	err_format(err, 0, "'%s' cannot be the name of an agent", name);
	return err_hint(err, "Give the name of a preset, such as claude, and not its path.");
}

char *setting_expand_home(const char *path)
{
	const char *home = getenv("HOME");

	if (home && path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
		return xasprintf("%s%s", home, path + 1);
	return xstrdup(path);
}

static void replace_text(struct setting *value, char *text)
{
	free(value->text);
	value->text = text;
}

/* Expands ~, and starts a relative path at dir, unless dir is NULL. The caller frees it. */
static char *path_from(const char *dir, const char *text)
{
	AUTO_FREE char *path = setting_expand_home(text);

	if (*path == '/' || !dir)
		return take_ptr(&path);
	return xasprintf("%s/%s", dir, str_after(path, "./") ?: path);
}

int value_parse_file(struct setting *value, struct err *err)
{
	if (!*value->text)
		return err_set(err, "expected the path of a file");
	replace_text(value, path_from(value->source->dir, value->text));
	return 0;
}

int value_parse_image(struct setting *value, struct err *err)
{
	if (registry_ref_is(value->text))
		return registry_ref_check(value->text, err);
	return recipe_is_path(value->text) ? value_parse_file(value, err)
					   : recipe_check_name(value->text, err);
}

int value_parse_environment(struct setting *value, struct err *err)
{
	return environments_add(&(struct environments){ 0 }, value->text, err);
}

int value_parse_agent(struct setting *value, struct err *err)
{
	return setting_check_agent_name(value->text, err);
}

int value_parse_count(struct setting *value, struct err *err)
{
	uint64_t min = setting_kinds[value->key].min, max = setting_kinds[value->key].max;

	if (!units_parse_u64(value->text, &value->number) || value->number < min ||
	    value->number > max)
		return err_set(err,
			       "expected a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			       min, max, value->text);
	return 0;
}

/* The bounds are checked at launch: they depend on the host and the image. */
int value_parse_size(struct setting *value, struct err *err)
{
	return units_parse_size(value->text, &value->number, err);
}

int value_parse_duration(struct setting *value, struct err *err)
{
	return units_parse_duration(value->text, &value->number, err);
}

int value_parse_accel(struct setting *value, struct err *err)
{
	const char *text = value->text;

	if (!str_eq(text, "auto") && !str_eq(text, "kvm") && !str_eq(text, "tcg"))
		return err_set(err, "expected auto, kvm or tcg, not '%s'", text);
	return 0;
}

int value_parse_machine(struct setting *value, struct err *err)
{
	return ssh_check_destination(value->text, err);
}

/* An approval covers the text of a path, but an agent can point a symlink on that path anywhere. */
static int check_stays_inside(const char *path, const char *top, struct err *err)
{
	AUTO_FREE char *parent = xasprintf("%s/..", top);
	AUTO_FREE char *real = realpath(path, NULL);

	if (!real || !path_is_within(path, top) || path_is_within(path, parent) ||
	    path_is_within(real, top))
		return 0;
	err_format(err, 0, "%s leads out of the checkout, to %s", path, real);
	return err_hint(err, "If you mean to share that folder, write its own path.");
}

int value_parse_share(struct setting *value, struct err *err)
{
	size_t name_len = strcspn(value->text, "=/");
	int dir_at = value->text[name_len] == '=' ? (int)name_len + 1 : 0;
	AUTO_FREE char *path = NULL;

	if (!value->source->dir)
		return 0;
	if (!value->text[dir_at])
		return err_set(err, "expected a folder, as DIR or NAME=DIR");
	path = path_from(value->source->dir, value->text + dir_at);
	if (value->source->is_checkout && check_stays_inside(path, value->source->dir, err) < 0)
		return -1;
	replace_text(value, xasprintf("%.*s%s", dir_at, value->text, path));
	return 0;
}

/* On the command line, the option has no value and means true. */
int value_parse_bool(struct setting *value, struct err *err)
{
	value->number =
		!value->source->dir || str_eq(value->text, "true") || str_eq(value->text, "yes");
	if (!value->number && !str_eq(value->text, "false") && !str_eq(value->text, "no"))
		return err_set(err, "'%s' is neither true nor false", value->text);
	return 0;
}

int value_parse_glob(struct setting *value, struct err *err)
{
	AUTO(ignore_free) struct ignore_list trial = { 0 };
	const char *home = getenv("HOME");

	/* Probably ~/x, which the shell has expanded. */
	if (home && *home && path_is_within(value->text, home)) {
		err_format(err, 0, "'%s' is a path on this machine, not in a share", value->text);
		return err_hint(err, "Write it from the share's top, or give the name alone.");
	}
	return hide_add(&trial, value->text, err);
}

int value_parse_env(struct setting *value, struct err *err)
{
	if (setting_check_variable(value->text, strcspn(value->text, "="), err) < 0)
		return err_hint(err, "Write NAME=VALUE, or NAME to pass on your own value.");
	return 0;
}

int value_parse_allow(struct setting *value, struct err *err)
{
	char *rule = rule_normalise(value->text, err);

	if (!rule)
		return -1;
	replace_text(value, rule);
	return 0;
}

int value_parse_host_port(struct setting *value, struct err *err)
{
	struct port_map map;

	return port_map_parse(value->text, &map, err);
}

int value_parse_address_range(struct setting *value, struct err *err)
{
	struct name_range trial;

	return name_range_parse(value->text, &trial, err);
}

int value_parse_secret(struct setting *value, struct err *err)
{
	return setting_check_secret_name(value->text, err);
}

int value_parse_word(struct setting *value, struct err *err)
{
	(void)value, (void)err;
	return 0;
}

int value_parse_limit(struct setting *value, struct err *err)
{
	AUTO(strv_free) struct strv trial = { 0 };

	return limits_set(&trial, value->text, err);
}
