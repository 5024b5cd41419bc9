#include "vmrun/task/launch/configure.h"

#include <inttypes.h>

#include "bridge/hide/globs.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "images/recipe/variables.h"
#include "vmrun/task/launch/hidden_inputs.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/settings/secret_definition.h"
#include "vmrun/vm/host/kvm.h"

#define KVM_CPUS_DEFAULT 2

/* Rounds down to mebibytes. A given value above max is refused; a default is reduced. */
static int use_size(const struct settings *settings, enum setting_key key, uint64_t min,
		    uint64_t max, uint64_t *bytes, struct err *err)
{
	const struct setting *given = settings_last(settings, key);

	if (given && (given->number < min || given->number > max))
		return err_set(err, "%s must be from %s to %s on this machine", given->origin,
			       units_size(min).text, units_size(max).text);
	*bytes = MIN(settings_number(settings, key), max) / MIB * MIB;
	return 0;
}

static int use_numbers(const struct settings *settings, struct task *task, struct err *err)
{
	uint64_t host_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	task->vm.cpus = settings_number(settings, SETTING_CPUS); /* if 0, choose_cpus() sets it */
	task->timeout_ms = settings_number(settings, SETTING_TIMEOUT);
	if (use_size(settings, SETTING_MEMORY, SETTING_MEMORY_MIN, host_memory,
		     &task->vm.memory_bytes, err) < 0)
		return -1;
	return use_size(settings, SETTING_DISK, MIB, SETTING_DISK_MAX, &task->vm.disk_bytes, err);
}

static void add_once(struct strv *list, const char *text)
{
	if (!strv_contains(list, text))
		strv_push(list, text);
}

static int use_glob(struct strv *globs, const char *glob, struct err *err)
{
	add_once(globs, glob);
	if (globs->len > HIDE_GLOBS_MAX)
		return err_set(err, "a task can have at most %d globs", HIDE_GLOBS_MAX);
	return 0;
}

/* Where a task's shares, globs, variables, rules, limits and secrets come from. */
struct list_sources {
	const struct places *places;
	const struct settings *settings;
	const struct settings *preset; /* applied first, so that settings override it */
	bool no_key;
};

static int find_secret(const struct list_sources *from, const char *name, struct secret_list *out,
		       struct err *err)
{
	return secret_resolve(from->settings, from->places, name, &from->preset->secrets, out, err);
}

static int use_secret(const struct list_sources *from, const char *name, struct task *task,
		      struct err *err)
{
	AUTO(secret_list_free) struct secret_list found = { 0 };

	add_once(&task->secrets, name);
	if (task->secrets.len > GUEST_SECRETS_MAX)
		return err_set(err, "a task can have at most %d secrets", GUEST_SECRETS_MAX);
	return find_secret(from, name, &found, err);
}

/* With --no-key the broker has nothing to add, so the agent connects to its service itself. */
static int allow_upstream(const struct list_sources *from, const char *name, struct task *task,
			  struct err *err)
{
	AUTO(secret_list_free) struct secret_list found = { 0 };
	struct url upstream;

	if (find_secret(from, name, &found, err) < 0)
		return -1;
	upstream = secret_upstream(&found.items[0]);
	return net_rules_add(&task->rules, endpoint_text(&upstream.at).text, true, err);
}

static int use_setting(const struct list_sources *from, const struct setting *item,
		       struct task *task, struct err *err)
{
	switch (item->key) {
	case SETTING_SHARE:
		return shares_add(&task->shares, item->text, err);
	case SETTING_SHARE_HOME:
		task->share_home = item->number;
		return 0;
	case SETTING_HIDE:
		return use_glob(&task->hide, item->text, err);
	case SETTING_UNHIDE:
		return use_glob(&task->unhide, item->text, err);
	case SETTING_ENV:
		variables_set(&task->env, item->text);
		return 0;
	case SETTING_ALLOW:
		return net_rules_add(&task->rules, item->text, true, err);
	case SETTING_LIMITS:
		return limits_set(&task->vm.limits, item->text, err);
	case SETTING_SECRET:
		return use_secret(from, item->text, task, err);
	default:
		return 0;
	}
}

static int use_lists(const struct list_sources *from, struct task *task, struct err *err)
{
	if (shares_add(&task->shares, task->repo, err) < 0)
		return -1;
	for (size_t i = 0; i < from->preset->len; i++) {
		const struct setting *item = &from->preset->items[i];

		if ((item->key == SETTING_SECRET && from->no_key
			     ? allow_upstream(from, item->text, task, err)
			     : use_setting(from, item, task, err)) < 0)
			return err_wrap(err, "%s", item->origin);
	}
	for (size_t i = 0; i < from->settings->len; i++)
		if (use_setting(from, &from->settings->items[i], task, err) < 0)
			return err_wrap(err, "%s", from->settings->items[i].origin);
	return 0;
}

static int use_agent(const struct places *places, const struct launch_choices *choices,
		     const struct settings *settings, struct preset *preset, struct task *task,
		     struct err *err)
{
	const struct setting *agent = settings_last(settings, SETTING_AGENT);

	if (agent && !str_eq(agent->text, SETTING_NO_AGENT) &&
	    preset_read(places, agent->text, preset, err) < 0)
		return err_wrap(err, "%s", agent->origin);
	if (!preset->name && choices->no_key) {
		err_format(err, 0, "--no-key is about an agent's key, and this task has no agent");
		return err_hint(err, "Leave it out, or add --agent NAME.");
	}
	str_replace(&task->agent, preset->name);
	return preset_choose_command(&choices->command, preset, &task->command, err);
}

static int hide_in_recipes(const struct places *places, const struct task *task,
			   struct recipe_chain *chain, struct err *err)
{
	for (size_t i = 0; i < chain->len; i++)
		if (hidden_inputs_filter_recipe(places, task, &chain->recipes[i], err) < 0)
			return -1;
	return 0;
}

static int hide_in_referenced_files(const struct places *places, const struct task *task,
				    struct settings *settings, struct preset *preset,
				    struct err *err)
{
	const struct setting *data = settings_last(settings, SETTING_USER_DATA);

	if (hide_in_recipes(places, task, &settings->chain, err) < 0 ||
	    hidden_inputs_filter_recipe(places, task, &preset->recipe, err) < 0)
		return -1;
	return data ? hidden_inputs_check_user_data(places, task, data->text, err) : 0;
}

int configure_recipes(const struct places *places, const struct settings *settings,
		      struct recipe_chain *chain, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	for (size_t i = 0; i < settings->len; i++) {
		const struct setting *item = &settings->items[i];

		if ((item->key == SETTING_HIDE && use_glob(&task.hide, item->text, err) < 0) ||
		    (item->key == SETTING_UNHIDE && use_glob(&task.unhide, item->text, err) < 0))
			return err_wrap(err, "%s", item->origin);
	}
	return hide_in_recipes(places, &task, chain, err);
}

int configure_task(const struct places *places, const struct launch_choices *choices,
		   struct settings *settings, struct preset *preset, struct task *task,
		   struct err *err)
{
	const struct list_sources from = { places, settings, &preset->settings, choices->no_key };

	if (settings_read_referenced(settings, err) < 0 || use_numbers(settings, task, err) < 0 ||
	    use_agent(places, choices, settings, preset, task, err) < 0 ||
	    use_lists(&from, task, err) < 0)
		return -1;
	task->has_user_data = settings_last(settings, SETTING_USER_DATA) != NULL;
	if (run_request_check_env(&task->env, err) < 0 ||
	    hide_in_referenced_files(places, task, settings, preset, err) < 0)
		return -1;
	return shares_confirm_home(task, 0, err);
}

/*
 * Emulation can hang with several CPUs, so a task that leaves KVM drops to EMULATED_CPUS. It gets
 * its old number back when it returns to KVM.
 */
static void choose_cpus(struct task *task, bool kvm)
{
	if (task->vm.cpus == 0) {
		task->vm.cpus =
			MIN(kvm ? KVM_CPUS_DEFAULT : EMULATED_CPUS, sysconf(_SC_NPROCESSORS_ONLN));
	} else if (task->vm.kvm && !kvm) {
		task->kvm_cpus = task->vm.cpus;
		task->vm.cpus = EMULATED_CPUS;
	} else if (kvm && task->kvm_cpus > 0) {
		task->vm.cpus = task->kvm_cpus;
		task->kvm_cpus = 0;
	}
}

int configure_accel(const char *accel, struct task *task, struct err *err)
{
	bool kvm;

	if (settings_check_option("accel", accel, err) < 0 || kvm_choose(accel, &kvm, err) < 0)
		return -1;
	choose_cpus(task, kvm);
	task->vm.kvm = kvm;
	if (!kvm && str_eq(accel, "auto"))
		say("warning: no KVM (see 'vmrun doctor'); emulation is slower, and not a boundary "
		    "that QEMU vouches for");
	return 0;
}

int configure_image(const struct settings *settings, const struct image *image, struct task *task,
		    struct err *err)
{
	const struct setting *disk = settings_last(settings, SETTING_DISK);
	uint64_t least_mib = (image->root_bytes + MIB - 1) / MIB;

	if (task->vm.disk_bytes < image->root_bytes) {
		err_set(err, "%s must be at least %" PRIu64 "M, the size of the image",
			disk ? disk->origin : "--disk", least_mib);
		return err_hint(err, "Raise it: a disk takes space only as it is written.");
	}
	str_replace(&task->vm.image, image->id);
	return 0;
}
