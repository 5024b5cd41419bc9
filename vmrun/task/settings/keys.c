#include "vmrun/task/settings/keys.h"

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
#include "images/store/image.h"
#include "images/store/layout.h"
#include "images/store/registry_ref.h"
#include "vmrun/state/link/ssh.h"
#include "vmrun/state/store/places.h"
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

static int parse_file(struct setting *value, struct err *err)
{
	if (!*value->text)
		return err_set(err, "expected the path of a file");
	replace_text(value, path_from(value->source->dir, value->text));
	return 0;
}

static int parse_image(struct setting *value, struct err *err)
{
	if (registry_ref_is(value->text))
		return registry_ref_check(value->text, err);
	return recipe_is_path(value->text) ? parse_file(value, err)
					   : recipe_check_name(value->text, err);
}

static int parse_environment(struct setting *value, struct err *err)
{
	return environments_add(&(struct environments){ 0 }, value->text, err);
}

static int parse_agent(struct setting *value, struct err *err)
{
	return setting_check_agent_name(value->text, err);
}

static int parse_count(struct setting *value, struct err *err)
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
static int parse_size(struct setting *value, struct err *err)
{
	return units_parse_size(value->text, &value->number, err);
}

static int parse_duration(struct setting *value, struct err *err)
{
	return units_parse_duration(value->text, &value->number, err);
}

static int parse_accel(struct setting *value, struct err *err)
{
	const char *text = value->text;

	if (!str_eq(text, "auto") && !str_eq(text, "kvm") && !str_eq(text, "tcg"))
		return err_set(err, "expected auto, kvm or tcg, not '%s'", text);
	return 0;
}

static int parse_machine(struct setting *value, struct err *err)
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

static int parse_share(struct setting *value, struct err *err)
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
static int parse_bool(struct setting *value, struct err *err)
{
	value->number =
		!value->source->dir || str_eq(value->text, "true") || str_eq(value->text, "yes");
	if (!value->number && !str_eq(value->text, "false") && !str_eq(value->text, "no"))
		return err_set(err, "'%s' is neither true nor false", value->text);
	return 0;
}

static int parse_glob(struct setting *value, struct err *err)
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

static int parse_env(struct setting *value, struct err *err)
{
	if (setting_check_variable(value->text, strcspn(value->text, "="), err) < 0)
		return err_hint(err, "Write NAME=VALUE, or NAME to pass on your own value.");
	return 0;
}

static int parse_allow(struct setting *value, struct err *err)
{
	char *rule = rule_normalise(value->text, err);

	if (!rule)
		return -1;
	replace_text(value, rule);
	return 0;
}

static int parse_host_port(struct setting *value, struct err *err)
{
	struct port_map map;

	return port_map_parse(value->text, &map, err);
}

static int parse_address_range(struct setting *value, struct err *err)
{
	struct name_range trial;

	return name_range_parse(value->text, &trial, err);
}

static int parse_secret(struct setting *value, struct err *err)
{
	return setting_check_secret_name(value->text, err);
}

static int parse_word(struct setting *value, struct err *err)
{
	(void)value, (void)err;
	return 0;
}

static int parse_limit(struct setting *value, struct err *err)
{
	AUTO(strv_free) struct strv trial = { 0 };

	return limits_set(&trial, value->text, err);
}

static char *describe_agent(const struct setting *value)
{
	if (str_eq(value->text, SETTING_NO_AGENT))
		return xstrdup("Run no agent");
	return xasprintf("Run the agent '%s', with the keys and hosts of its preset", value->text);
}

static char *describe_accel(const struct setting *value)
{
	return xasprintf("Run with accel: %s%s", value->text,
			 str_eq(value->text, "tcg") ? " (emulation, a weaker boundary than KVM)"
						    : "");
}

static char *describe_share(const struct setting *value)
{
	const char *dir = strchrnul(value->text, '/');
	AUTO_FREE char *real = realpath(dir, NULL);

	return xasprintf("Read all of %s%s", real ?: dir, real ? "" : " (not there now)");
}

static char *describe_share_home(const struct setting *value)
{
	return xstrdup(value->number ? "Share your whole home folder without asking"
				     : "Ask before sharing your whole home folder");
}

static char *describe_env(const struct setting *value)
{
	if (strchr(value->text, '='))
		return xasprintf("Have the variable %s", value->text);
	return xasprintf("Read your own value of the variable %s", value->text);
}

static char *describe_allow(const struct setting *value)
{
	const char *rule = value->text;

	if (*rule == '@')
		return xasprintf(
			"Connect to the hosts that your %s uses (%s)%s", rule + 1, rule,
			str_eq(rule, "@github") ? "" : ", and download with your mirrors' logins");
	if (str_after(rule, "*."))
		return xasprintf("Connect to any host that matches %s", rule);
	return xasprintf("Connect to %s", rule);
}

static char *describe_host_port(const struct setting *value)
{
	struct port_map map = { 0 };
	struct err ignored;

	port_map_parse(value->text, &map, &ignored);
	return xasprintf(
		"Connect to whatever listens on this machine's localhost:%u, as if it were "
		"you (in the VM, port %u)",
		map.host, map.guest);
}

/* clang-format off */
const struct setting_kind setting_kinds[SETTING_KEY_COUNT] = {
	[SETTING_IMAGE] = {
		"image", parse_image, .default_text = IMAGE_DEFAULT, .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "IMAGE|FILE",
		.help = "Boot this image, or the image of this recipe",
		.details = "That holds only for a name: a recipe or docker://HOST/NAME needs trust.",
	},
	[SETTING_ENVIRONMENT] = {
		"environment", parse_environment, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = ENVIRONMENT_NAMES,
		.help = "Get the tools that the project names",
		.details = "They are evaluated only in a VM. '" ENVIRONMENT_NONE "' undoes earlier values. "
			   DEVCONTAINER_CHOICE "NAME chooses the one in .devcontainer/NAME.",
		.effect = "Have the environment '{}', which a VM builds from your commits",
	},
	[SETTING_NIX_ROOT] = {
		"nix-root", parse_file, .is_list = true, .value_name = "PATH",
		.help = "Lend an environment what this root keeps in your Nix store",
		.details = "Those in the checkout's .direnv need no setting.",
		.effect = "Read all that the Nix root {} keeps in your store",
	},
	[SETTING_USER_DATA] = {
		"user-data", parse_file,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "FILE",
		.help = "Apply this #cloud-config or script before the command",
		.effect = "Apply the user-data in {}, as root in the VM",
	},
	[SETTING_AGENT] = {
		"agent", parse_agent,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "AGENT",
		.help = "Run this agent, such as claude, with its key and hosts",
		.details = "'" SETTING_NO_AGENT "' undoes an earlier file's choice.",
		.describe = describe_agent,
	},
	[SETTING_CPUS] = {
		"cpus", parse_count, .min = 1, .max = SETTING_CPUS_MAX, .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "N",
		.help = "Give the VM this many CPUs (at first 2; 1 if emulated)",
		.details = "From 1 to 64.",
	},
	[SETTING_MEMORY] = {
		"memory", parse_size, .default_text = "2G", .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "SIZE",
		.help = "Give the VM this much memory",
		.details = "From 256M to the host's own.",
	},
	[SETTING_DISK] = {
		"disk", parse_size, .default_text = "32G", .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "SIZE",
		.help = "Let the VM's disk grow to this size",
		.details = "From the image's size to 1T.",
	},
	[SETTING_TIMEOUT] = {
		"timeout", parse_duration, .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN, .value_name = "DURATION",
		.help = "Stop the command after this long, and exit 124",
	},
	[SETTING_ACCEL] = {
		"accel", parse_accel, .default_text = "auto",
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "auto|kvm|tcg",
		.help = "Use KVM if it works, KVM, or emulation",
		.describe = describe_accel,
	},
	[SETTING_ON] = {
		"on", parse_machine, .default_text = SETTING_THIS_MACHINE, .access = SETTING_USER_ONLY,
		.commands = SETTING_IN_RUN, .value_name = "MACHINE",
		.help = "Run the task on this machine, reached by ssh",
		.details = "'" SETTING_THIS_MACHINE "' is the one that you are on.",
	},
	[SETTING_SHARE] = {
		"share", parse_share, .is_list = true,
		.commands = SETTING_IN_RUN, .value_name = "[NAME=]DIR",
		.help = "Show DIR, read-only, as /shares/NAME",
		.details = "The checkout is always shared.",
		.describe = describe_share,
	},
	[SETTING_SHARE_HOME] = {
		"share-home", parse_bool,
		.commands = SETTING_IN_RUN,
		.help = "Agree to a share that holds your whole home folder",
		.describe = describe_share_home,
	},
	[SETTING_HIDE] = {
		"hide", parse_glob, .is_list = true, .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "GLOB",
		.help = "Keep matching files out of every share",
		.effect = "Not see files that match {}",
	},
	[SETTING_UNHIDE] = {
		"unhide", parse_glob, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "GLOB",
		.help = "Show matching secret or git-ignored files",
		.effect = "Read files that match {}, even secret or ignored ones",
	},
	[SETTING_ENV] = {
		"env", parse_env, .takes_map = true, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME, .value_name = "NAME[=VALUE]",
		.help = "Set a variable, or pass on your own",
		.details = "A bare NAME passes on your value, which is never stored.",
		.describe = describe_env,
	},
	[SETTING_ALLOW] = {
		"allow", parse_allow, .is_list = true,
		.commands = SETTING_IN_RUN, .value_name = "HOST[:PORT]",
		.help = "Let the VM reach HOST (ports 80 and 443)",
		.details = "HOST may be *.DOMAIN, or a group for the hosts that this "
			   "machine's tool uses: " NET_GROUP_NAMES ".",
		.describe = describe_allow,
	},
	[SETTING_HOST_PORT] = {
		"host-port", parse_host_port, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME,
		.value_name = "[GUESTPORT:]HOSTPORT",
		.help = "Let the VM reach your localhost:HOSTPORT",
		.details = "It appears on the VM's loopback, as GUESTPORT if that is given.",
		.describe = describe_host_port,
	},
	[SETTING_ADDRESS_RANGE] = {
		"address-range", parse_address_range, .default_text = NAME_RANGE_DEFAULT,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME, .value_name = "RANGE",
		.help = "Give names addresses from here",
		.details = "They are made up, and exist only in the VM. From a /16 to a /24.",
	},
	[SETTING_SECRET] = {
		"secret", parse_secret, .is_list = true,
		.commands = SETTING_IN_RUN, .value_name = "SECRET",
		.help = "Lend the task a key that stays on the host",
		.effect = "Use the secret '{}'",
	},
	[SETTING_LIMITS] = {
		"limits", parse_limit, .takes_map = true, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.option = "limit", .value_name = "LIMIT=VALUE",
		.help = "Adjust a limit, such as push-size=8G",
		.details = "See LIMITS.",
		.effect = "Have the limit {}",
	},
	[SETTING_STANDBY] = {
		"standby", parse_count, .max = SETTING_STANDBY_MAX, .default_text = "0",
		.value_name = "N",
		.help = "Leave this many VMs booted after each launch",
		.details = "Up to 16.",
		.effect = "Keep VMs booted for later tasks: {}",
	},
	[SETTING_NOTIFY] = {
		"notify", parse_word, .is_list = true, .access = SETTING_USER_ONLY,
		.value_name = "WORD",
		.help = "Run this command when a task ends or needs you",
		.details = "It gets one more argument, such as 'task fix is done'.",
	},
	[SETTING_SETUP] = {
		"setup", .takes_map = true,
		.help = "Run commands once in the clone, for all of a project's tasks",
		.details = "Its 'run' lists them, 'inputs' the files whose change runs them again, "
			   "and 'allow' the hosts that they alone may reach.",
	},
	[SETTING_SECRETS] = {
		"secrets", .takes_map = true,
		.help = "Define the secrets that tasks can get",
		.details = "See SECRETS.",
	},
	[SETTING_MACHINES] = {
		"machines", .takes_map = true, .access = SETTING_USER_ONLY,
		.help = "Name the places where tasks can run",
		.details = "Each name has 'ssh', a list of destinations, or 'slurm', a cluster.",
	},
};
/* clang-format on */

int setting_check_source(const struct setting_kind *kind, const struct setting_source *source,
			 struct err *err)
{
	if (kind->access != SETTING_USER_ONLY || !source->is_checkout)
		return 0;
	err_format(err, 0, "a project cannot set this, even if it is trusted");
	return err_hint(err, "Move it to your own " PLACES_SETTINGS_FILE ".");
}

bool setting_is_harmless(enum setting_key key, const char *text)
{
	/*
	 * A recipe can copy in any of the user's files, and send it out while it is built. A fetch
	 * from a registry has the user's logins, and no allow-list. A layer that the user gave no
	 * name may hold another project's files.
	 */
	if (key == SETTING_IMAGE && text &&
	    (recipe_is_path(text) || registry_ref_is(text) || layout_is_layer_id(text)))
		return false;
	return setting_kinds[key].access == SETTING_HARMLESS;
}

enum setting_key setting_find_key(const char *name)
{
	enum setting_key key = 0;

	while (key < SETTING_KEY_COUNT && !str_eq(setting_kinds[key].name, name))
		key++;
	return key;
}

enum setting_key setting_find_option(const char *name)
{
	enum setting_key key = 0;

	while (key < SETTING_KEY_COUNT &&
	       !(setting_kinds[key].commands &&
		 str_eq(setting_kinds[key].option ?: setting_kinds[key].name, name)))
		key++;
	return key;
}
