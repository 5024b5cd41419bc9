#include "vmrun/task/settings/keys.h"

#include <ctype.h>

#include "bridge/egress/rule.h"
#include "bridge/hide/globs.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "images/recipe/recipe.h"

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

static void respell(struct setting *value, char *text)
{
	free(value->text);
	value->text = text;
}

/* Where a path that was written in a file leads. The caller frees it. */
static char *path_from(const struct layer *layer, const char *text)
{
	AUTO_FREE char *path = setting_expand_home(text);

	if (*path == '/' || !layer->dir)
		return take_ptr(&path);
	return xasprintf("%s/%s", layer->dir, str_after(path, "./") ?: path);
}

static int parse_file(struct setting *value, const struct layer *layer, struct err *err)
{
	if (!*value->text)
		return err_set(err, "expected the path of a file");
	respell(value, path_from(layer, value->text));
	return 0;
}

static int parse_image(struct setting *value, const struct layer *layer, struct err *err)
{
	return recipe_is_path(value->text) ? parse_file(value, layer, err)
					   : recipe_check_name(value->text, err);
}

static int parse_agent(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	return setting_check_agent_name(value->text, err);
}

static int parse_cpus(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	if (!units_parse_u64(value->text, &value->number) || value->number < 1 ||
	    value->number > SETTING_CPUS_MAX)
		return err_set(err, "expected a whole number from 1 to %d, not '%s'",
			       SETTING_CPUS_MAX, value->text);
	return 0;
}

static int parse_standby(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	if (!units_parse_u64(value->text, &value->number) || value->number > SETTING_STANDBY_MAX)
		return err_set(err, "expected a whole number from 0 to %d, not '%s'",
			       SETTING_STANDBY_MAX, value->text);
	return 0;
}

/* Its bounds depend on the host and the image, and matter only for the value that wins. */
static int parse_size(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	return units_parse_size(value->text, &value->number, err);
}

static int parse_timeout(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	return units_parse_duration(value->text, &value->number, err);
}

static int parse_accel(struct setting *value, const struct layer *layer, struct err *err)
{
	const char *text = value->text;

	(void)layer;
	if (!str_eq(text, "auto") && !str_eq(text, "kvm") && !str_eq(text, "tcg"))
		return err_set(err, "expected auto, kvm or tcg, not '%s'", text);
	return 0;
}

/* Trust covers the text of a path, but a link in the checkout can be turned to lead anywhere. */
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

static int parse_share(struct setting *value, const struct layer *layer, struct err *err)
{
	size_t name_len = strcspn(value->text, "=/");
	int dir_at = value->text[name_len] == '=' ? (int)name_len + 1 : 0;
	AUTO_FREE char *path = NULL;

	if (!layer->dir)
		return 0;
	if (!value->text[dir_at])
		return err_set(err, "expected a folder, as DIR or NAME=DIR");
	path = path_from(layer, value->text + dir_at);
	if (layer->is_checkout && check_stays_inside(path, layer->dir, err) < 0)
		return -1;
	respell(value, xasprintf("%.*s%s", dir_at, value->text, path));
	return 0;
}

/* The flag has no text. */
static int parse_yes(struct setting *value, const struct layer *layer, struct err *err)
{
	value->number = !layer->dir || str_eq(value->text, "true") || str_eq(value->text, "yes");
	if (!value->number && !str_eq(value->text, "false") && !str_eq(value->text, "no"))
		return err_set(err, "'%s' is neither true nor false", value->text);
	return 0;
}

static int parse_hide(struct setting *value, const struct layer *layer, struct err *err)
{
	AUTO(hide_free) struct hide_list trial = { 0 };
	const char *home = getenv("HOME");

	(void)layer;
	/* What a shell makes of ~/x. */
	if (home && *home && path_is_within(value->text, home)) {
		err_format(err, 0, "'%s' is a path on this machine, not in a share", value->text);
		return err_hint(err, "Write it from the share's top, or give the name alone.");
	}
	return hide_add(&trial, value->text, err);
}

static int parse_env(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	if (setting_check_variable(value->text, strcspn(value->text, "="), err) < 0)
		return err_hint(err, "Write NAME=VALUE, or NAME to pass on your own value.");
	return 0;
}

static int parse_allow(struct setting *value, const struct layer *layer, struct err *err)
{
	char *rule = rule_normalise(value->text, err);

	(void)layer;
	if (!rule)
		return -1;
	respell(value, rule);
	return 0;
}

static int parse_secret(struct setting *value, const struct layer *layer, struct err *err)
{
	(void)layer;
	return setting_check_secret_name(value->text, err);
}

static int parse_limit(struct setting *value, const struct layer *layer, struct err *err)
{
	AUTO(strv_free) struct strv trial = { 0 };

	(void)layer;
	return limits_set(&trial, value->text, err);
}

const struct setting_kind setting_kinds[SETTING_KEY_COUNT] = {
	[SETTING_IMAGE] = { "image", parse_image, .is_harmless = true },
	[SETTING_USER_DATA] = { "user-data", parse_file, .is_list = false },
	[SETTING_AGENT] = { "agent", parse_agent, .is_list = false },
	[SETTING_CPUS] = { "cpus", parse_cpus, .is_harmless = true },
	[SETTING_MEMORY] = { "memory", parse_size, .is_harmless = true },
	[SETTING_DISK] = { "disk", parse_size, .is_harmless = true },
	[SETTING_TIMEOUT] = { "timeout", parse_timeout, .is_harmless = true },
	[SETTING_ACCEL] = { "accel", parse_accel, .is_list = false },
	[SETTING_SHARE] = { "share", parse_share, .is_list = true },
	[SETTING_SHARE_HOME] = { "share-home", parse_yes, .is_list = false },
	[SETTING_HIDE] = { "hide", parse_hide, .is_list = true, .is_harmless = true },
	[SETTING_UNHIDE] = { "unhide", parse_hide, .is_list = true },
	[SETTING_ENV] = { "env", parse_env, .is_list = true },
	[SETTING_ALLOW] = { "allow", parse_allow, .is_list = true },
	[SETTING_SECRET] = { "secret", parse_secret, .is_list = true },
	[SETTING_LIMITS] = { "limits", parse_limit, .is_list = true },
	[SETTING_STANDBY] = { "standby", parse_standby, .is_list = false },
	[SETTING_SECRETS] = { .name = "secrets" },
};

bool setting_is_harmless(enum setting_key key, const char *text)
{
	/* A recipe can copy in any of the user's files, and send it out while it is built. */
	if (key == SETTING_IMAGE && text && recipe_is_path(text))
		return false;
	return setting_kinds[key].is_harmless;
}

enum setting_key setting_find_key(const char *name)
{
	enum setting_key key = 0;

	while (key < SETTING_KEY_COUNT && !str_eq(setting_kinds[key].name, name))
		key++;
	return key;
}
