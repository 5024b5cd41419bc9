#include "vmrun/task/settings/keys.h"

#include "common/base/str.h"
#include "common/net/name_range.h"
#include "common/net/rule.h"
#include "images/recipe/recipe.h"
#include "images/store/image.h"
#include "images/store/layout.h"
#include "images/store/registry_ref.h"
#include "vmrun/state/store/places.h"
#include "vmrun/task/settings/effects.h"
#include "vmrun/task/settings/environment.h"
#include "vmrun/task/settings/values.h"

/* clang-format off */
const struct setting_kind setting_kinds[SETTING_KEY_COUNT] = {
	[SETTING_IMAGE] = {
		"image", value_parse_image, .default_text = IMAGE_DEFAULT,
		.access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "IMAGE|FILE",
		.help = "Boot this image, or the image of this recipe",
		.details = "That holds only for a name: a recipe or docker://HOST/NAME needs trust.",
	},
	[SETTING_ENVIRONMENT] = {
		"environment", value_parse_environment, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = ENVIRONMENT_NAMES,
		.help = "Get the tools that the project names",
		.details = "They are evaluated only in a VM. '" ENVIRONMENT_NONE "' undoes earlier values. "
			   DEVCONTAINER_CHOICE "NAME chooses the one in .devcontainer/NAME.",
		.effect = "Have the environment '{}', which a VM builds from your commits",
	},
	[SETTING_NIX_ROOT] = {
		"nix-root", value_parse_file, .is_list = true, .value_name = "PATH",
		.help = "Lend an environment what this root keeps in your Nix store",
		.details = "Those in the checkout's .direnv need no setting.",
		.effect = "Read all that the Nix root {} keeps in your store",
	},
	[SETTING_USER_DATA] = {
		"user-data", value_parse_file,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "FILE",
		.help = "Apply this #cloud-config or script before the command",
		.effect = "Apply the user-data in {}, as root in the VM",
	},
	[SETTING_AGENT] = {
		"agent", value_parse_agent,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "AGENT",
		.help = "Run this agent, such as claude, with its key and hosts",
		.details = "'" SETTING_NO_AGENT "' undoes an earlier file's choice.",
		.describe = effect_of_agent,
	},
	[SETTING_CPUS] = {
		"cpus", value_parse_count, .min = 1, .max = SETTING_CPUS_MAX,
		.access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "N",
		.help = "Give the VM this many CPUs (at first 2; 1 if emulated)",
		.details = "From 1 to 64.",
	},
	[SETTING_MEMORY] = {
		"memory", value_parse_size, .default_text = "2G", .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "SIZE",
		.help = "Give the VM this much memory",
		.details = "From 256M to the host's own.",
	},
	[SETTING_DISK] = {
		"disk", value_parse_size, .default_text = "32G", .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "SIZE",
		.help = "Let the VM's disk grow to this size",
		.details = "From the image's size to 1T.",
	},
	[SETTING_TIMEOUT] = {
		"timeout", value_parse_duration, .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN, .value_name = "DURATION",
		.help = "Stop the command after this long, and exit 124",
	},
	[SETTING_ACCEL] = {
		"accel", value_parse_accel, .default_text = "auto",
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.value_name = "auto|kvm|tcg",
		.help = "Use KVM if it works, KVM, or emulation",
		.describe = effect_of_accel,
	},
	[SETTING_ON] = {
		"on", value_parse_machine, .default_text = SETTING_THIS_MACHINE,
		.access = SETTING_USER_ONLY,
		.commands = SETTING_IN_RUN, .value_name = "MACHINE",
		.help = "Run the task on this machine, reached by ssh",
		.details = "'" SETTING_THIS_MACHINE "' is the one that you are on.",
	},
	[SETTING_SHARE] = {
		"share", value_parse_share, .is_list = true,
		.commands = SETTING_IN_RUN, .value_name = "[NAME=]DIR",
		.help = "Show DIR, read-only, as /shares/NAME",
		.details = "The checkout is always shared.",
		.describe = effect_of_share,
	},
	[SETTING_SHARE_HOME] = {
		"share-home", value_parse_bool,
		.commands = SETTING_IN_RUN,
		.help = "Agree to a share that holds your whole home folder",
		.describe = effect_of_share_home,
	},
	[SETTING_HIDE] = {
		"hide", value_parse_glob, .is_list = true, .access = SETTING_HARMLESS,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "GLOB",
		.help = "Keep matching files out of every share",
		.effect = "Not see files that match {}",
	},
	[SETTING_UNHIDE] = {
		"unhide", value_parse_glob, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_STANDBY, .value_name = "GLOB",
		.help = "Show matching secret or git-ignored files",
		.effect = "Read files that match {}, even secret or ignored ones",
	},
	[SETTING_ENV] = {
		"env", value_parse_env, .takes_map = true, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME, .value_name = "NAME[=VALUE]",
		.help = "Set a variable, or pass on your own",
		.details = "A bare NAME passes on your value, which is never stored.",
		.describe = effect_of_env,
	},
	[SETTING_ALLOW] = {
		"allow", value_parse_allow, .is_list = true,
		.commands = SETTING_IN_RUN, .value_name = "HOST[:PORT]",
		.help = "Let the VM reach HOST (ports 80 and 443)",
		.details = "HOST may be *.DOMAIN, or a group for the hosts that this "
			   "machine's tool uses: " NET_GROUP_NAMES ".",
		.describe = effect_of_allow,
	},
	[SETTING_HOST_PORT] = {
		"host-port", value_parse_host_port, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME,
		.value_name = "[GUESTPORT:]HOSTPORT",
		.help = "Let the VM reach your localhost:HOSTPORT",
		.details = "It appears on the VM's loopback, as GUESTPORT if that is given.",
		.describe = effect_of_host_port,
	},
	[SETTING_ADDRESS_RANGE] = {
		"address-range", value_parse_address_range, .default_text = NAME_RANGE_DEFAULT,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME, .value_name = "RANGE",
		.help = "Give names addresses from here",
		.details = "They are made up, and exist only in the VM. From a /16 to a /24.",
	},
	[SETTING_SECRET] = {
		"secret", value_parse_secret, .is_list = true,
		.commands = SETTING_IN_RUN, .value_name = "SECRET",
		.help = "Lend the task a key that stays on the host",
		.effect = "Use the secret '{}'",
	},
	[SETTING_LIMITS] = {
		"limits", value_parse_limit, .takes_map = true, .is_list = true,
		.commands = SETTING_IN_RUN | SETTING_IN_RESUME | SETTING_IN_STANDBY,
		.option = "limit", .value_name = "LIMIT=VALUE",
		.help = "Adjust a limit, such as push-size=8G",
		.details = "See LIMITS.",
		.effect = "Have the limit {}",
	},
	[SETTING_STANDBY] = {
		"standby", value_parse_count, .max = SETTING_STANDBY_MAX, .default_text = "0",
		.value_name = "N",
		.help = "Leave this many VMs booted after each launch",
		.details = "Up to 16.",
		.effect = "Keep VMs booted for later tasks: {}",
	},
	[SETTING_NOTIFY] = {
		"notify", value_parse_word, .is_list = true, .access = SETTING_USER_ONLY,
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
