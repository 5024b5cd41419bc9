#include "vmrun/task/launch/configure.h"

#include <ctype.h>
#include <inttypes.h>

#include "bridge/hide/globs.h"
#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/clock.h"
#include "common/wire/guest.h"
#include "images/recipe/variables.h"
#include "vmrun/state/project/location.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/known_stores.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/state/store/task_checkout.h"
#include "vmrun/task/client/save.h"
#include "vmrun/task/container/container.h"
#include "vmrun/task/environment/nix_image.h"
#include "vmrun/task/environment/nix_roots.h"
#include "vmrun/task/environment/shell.h"
#include "vmrun/task/launch/away/portable.h"
#include "vmrun/task/launch/hidden_inputs.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/launch/same_image.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/launch/timings.h"
#include "vmrun/task/layers/build.h"
#include "vmrun/task/project_layer/project_layer.h"
#include "vmrun/task/settings/secret_definition.h"
#include "vmrun/vm/host/qemu.h"
#include "vmrun/vm/host/storage.h"

#define NAME_STEM_MAX 20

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

static int find_secret(const struct config *config, const char *name, struct secret_list *out,
		       struct err *err)
{
	return secret_resolve(&config->settings, config->places, name,
			      &config->preset.settings.secrets, out, err);
}

static int use_secret(struct config *config, const char *name, struct err *err)
{
	AUTO(secret_list_free) struct secret_list found = { 0 };

	add_once(&config->task.secrets, name);
	if (config->task.secrets.len > GUEST_SECRETS_MAX)
		return err_set(err, "a task can have at most %d secrets", GUEST_SECRETS_MAX);
	return find_secret(config, name, &found, err);
}

/* With --no-key the broker has nothing to add, so the agent connects to its service itself. */
static int allow_upstream(struct config *config, const char *name, struct err *err)
{
	AUTO(secret_list_free) struct secret_list found = { 0 };
	struct url upstream;

	if (find_secret(config, name, &found, err) < 0)
		return -1;
	upstream = secret_upstream(&found.items[0]);
	return net_rules_add(&config->task.rules, endpoint_text(&upstream.at).text, true, err);
}

static int use_host_port(struct task *task, const char *text, struct err *err)
{
	struct port_map map;

	return port_map_parse(text, &map, err) < 0 ? -1
						   : port_maps_set(&task->host_ports, map, err);
}

static int use_setting(struct config *config, const struct setting *item, struct err *err)
{
	struct task *task = &config->task;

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
	case SETTING_HOST_PORT:
		return use_host_port(task, item->text, err);
	case SETTING_ADDRESS_RANGE:
		str_replace(&task->address_range, item->text);
		return 0;
	case SETTING_LIMITS:
		return limits_set(&task->vm.limits, item->text, err);
	case SETTING_SECRET:
		return use_secret(config, item->text, err);
	default:
		return 0;
	}
}

static int use_lists(struct config *config, struct err *err)
{
	if (shares_add(&config->task.shares, config->task.repo, err) < 0)
		return -1;
	for (size_t i = 0; i < config->preset.settings.len; i++) {
		const struct setting *item = &config->preset.settings.items[i];

		if ((item->key == SETTING_SECRET && config->no_key
			     ? allow_upstream(config, item->text, err)
			     : use_setting(config, item, err)) < 0)
			return err_wrap(err, "%s", item->origin);
	}
	for (size_t i = 0; i < config->settings.len; i++)
		if (use_setting(config, &config->settings.items[i], err) < 0)
			return err_wrap(err, "%s", config->settings.items[i].origin);
	return 0;
}

static int use_agent(struct config *config, struct err *err)
{
	const struct setting *agent = settings_last(&config->settings, SETTING_AGENT);
	struct preset *preset = &config->preset;

	if (agent && !str_eq(agent->text, SETTING_NO_AGENT) &&
	    preset_read(config->places, agent->text, preset, err) < 0)
		return err_wrap(err, "%s", agent->origin);
	if (!preset->name && config->no_key) {
		err_format(err, 0, "--no-key is about an agent's key, and this task has no agent");
		return err_hint(err, "Leave it out, or add --agent NAME.");
	}
	str_replace(&config->task.agent, preset->name);
	return preset_choose_command(&config->command, preset, &config->task, err);
}

static int hide_in_recipes(const struct places *places, const struct task *task,
			   struct recipe_chain *chain, struct err *err)
{
	for (size_t i = 0; i < chain->len; i++)
		if (hidden_inputs_filter_recipe(places, task, &chain->recipes[i], err) < 0)
			return -1;
	return 0;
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

static int plan_shell(struct config *config, struct err *err)
{
	struct settings *settings = &config->settings;

	if (!config->checkout) {
		settings->environments = (struct environments){ 0 };
		return 0;
	}
	if (shell_plan(config->checkout, &config->task, settings, err) < 0)
		return -1;
	if (!shell_is_planned(settings))
		return 0;
	return nix_roots_find(config->checkout, settings, NIX_STATE_DIR, &config->nix_roots, err);
}

int configure_task(struct config *config, struct err *err)
{
	const struct places *places = config->places;
	struct settings *settings = &config->settings;
	const struct setting *data = settings_last(settings, SETTING_USER_DATA);
	struct task *task = &config->task;

	if (settings_read_referenced(settings, err) < 0 ||
	    configure_sizes(settings, task, err) < 0 || use_agent(config, err) < 0 ||
	    use_lists(config, err) < 0)
		return -1;
	task->has_user_data = data != NULL;
	task->timeout_ms = settings_number(settings, SETTING_TIMEOUT);
	if (run_request_check_env(&task->env, err) < 0 ||
	    same_image_choose(places, settings, task, err) < 0 || plan_shell(config, err) < 0 ||
	    hide_in_recipes(places, task, &settings->chain, err) < 0 ||
	    hidden_inputs_filter_recipe(places, task, &config->preset.recipe, err) < 0 ||
	    (data && hidden_inputs_check_user_data(places, task, data->text, err) < 0))
		return -1;
	return shares_confirm_home(task, 0, err);
}

int configure_again(const struct settings *options, struct task *task, struct err *err)
{
	for (const struct setting *item = options->items; item < options->items + options->len;
	     item++) {
		if (item->key == SETTING_ENV)
			variables_set(&task->env, item->text);
		if (item->key == SETTING_ADDRESS_RANGE)
			str_replace(&task->address_range, item->text);
		if (item->key == SETTING_HOST_PORT && use_host_port(task, item->text, err) < 0)
			return err_wrap(err, "%s", item->origin);
	}
	if (run_request_check_env(&task->env, err) < 0)
		return -1;
	return task->machine ? 0 : configure_vm_again(options, task, err);
}

static bool may_install_cloud_init(const struct recipe *recipe)
{
	AUTO_FREE char *packages = strv_join(&recipe->packages, " ");

	return strstr(packages, "cloud-init") || recipe->run.len > 0 || recipe->file_count > 0;
}

/* If the guest is sure to refuse the user-data, says so before any layer is built. */
static int check_user_data(const struct settings *settings, struct err *err)
{
	const struct recipe_chain *chain = &settings->chain;
	AUTO_FREE char *shipped = recipe_find_shipped(chain->base);

	if (!shipped && !str_eq(chain->base, IMAGE_DEFAULT))
		return 0;
	for (size_t i = 0; i < chain->len; i++)
		if (may_install_cloud_init(&chain->recipes[i]))
			return 0;
	return userdata_check_self_sufficient(&settings->userdata, err);
}

static struct layer_order order_of(const struct config *config)
{
	return (struct layer_order){ config->places, config->checkout, &config->task,
				     &config->settings.setup };
}

/* The agent's layer goes on top, so that all agents share the recipes' layers. */
static int build_image(struct config *config, struct err *err)
{
	char *apt[] = { (char[]){ "@apt" }, NULL };
	const struct build_options build = {
		.places = config->places,
		.kvm = config->task.vm.kvm,
		.task_disk_bytes = config->task.vm.disk_bytes,
		.task_rules = &config->task.rules,
	};
	/* Where the user-data asks for neither, these add no layer. */
	const struct recipe upgrade = { .name = (char[]){ "user-data" },
					.run = config->settings.userdata.upgrade,
					.allow = { .items = apt, .len = 1 } };
	const struct recipe packages = { .name = (char[]){ "user-data" },
					 .packages = config->settings.userdata.packages };
	const struct recipe tools = shell_tools(&config->settings);
	const struct recipe *extras[] = { &tools, &upgrade, &packages,
					  config->preset.has_recipe ? &config->preset.recipe : NULL,
					  NULL };
	const struct layer_order order = order_of(config);
	AUTO(image_free) struct image container = { 0 };

	if ((config->checkout &&
	     container_use(&build, &order, &config->settings, &container, err) < 0) ||
	    check_user_data(&config->settings, err) < 0 ||
	    build_image_layers(&build, &config->settings.chain, extras, &config->image, err) < 0)
		return -1;
	str_replace(&config->task.asked_image, config->image.id);
	return 0;
}

static int add_project_layer(struct config *config, struct err *err)
{
	const struct layer_order order = order_of(config);

	container_prepare_setup(&config->image, &config->settings);
	if (nix_image_add(&order, &config->nix_roots, &config->image, err) < 0)
		return -1;
	return project_layer_use(&order, &config->image, &config->setup_commit, err);
}

/* A Slurm job's store is made for a shared file system: see vmrun/state/job/job.h. */
static int check_storage(const struct places *places, struct err *err)
{
	if (places->client_state)
		return 0;
	if (storage_check_local(places->state, "XDG_STATE_HOME", err) < 0)
		return -1;
	return storage_check_local(places->data, "XDG_DATA_HOME", err);
}

int configure_host(struct config *config, struct err *err)
{
	const struct setting *disk = settings_last(&config->settings, SETTING_DISK);
	struct task *task = &config->task;

	timings_mark("checks");
	if (task->machine)
		return portable_check_builds(config, err);
	if (qemu_check(err) < 0 || check_storage(config->places, err) < 0 ||
	    known_stores_add(config->places, err) < 0 ||
	    configure_accel(settings_text(&config->settings, SETTING_ACCEL), task, err) < 0 ||
	    build_image(config, err) < 0)
		return -1;
	if (task->vm.disk_bytes < config->image.root_bytes) {
		err_set(err, "%s must be at least %" PRIu64 "M, the size of the image",
			disk ? disk->origin : "--disk", (config->image.root_bytes + MIB - 1) / MIB);
		return err_hint(err, "Raise it: a disk takes space only as it is written.");
	}
	if (config->checkout && add_project_layer(config, err) < 0)
		return -1;
	timings_mark("image");
	str_replace(&task->vm.image, config->image.id);
	return 0;
}

char *configure_default_name(const char *checkout_dir)
{
	struct buf name = { 0 };

	for (const char *c = basename(checkout_dir); *c && name.len < NAME_STEM_MAX; c++) {
		if (isalnum((unsigned char)*c))
			buf_printf(&name, "%c", tolower(*c));
		else if (name.len > 0 && name.data[name.len - 1] != '-')
			buf_puts(&name, "-");
	}
	if (name.len == 0)
		buf_puts(&name, "task");
	buf_printf(&name, "%s%04x", name.data[name.len - 1] == '-' ? "" : "-",
		   arc4random_uniform(0x10000));
	return buf_take(&name);
}

int configure_from_task(const struct places *places, const char *dir, struct checkout *checkout,
			struct task *new_task, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, new_task->from, &task, err) < 0)
		return -1;
	if (dir && task_checkout_open_at(&task, dir, checkout, err) < 0)
		return err_hint(err, "Leave --repo out, or name a worktree of %s", task.repo);
	if (!dir && task_checkout_open_own(&task, checkout, err) < 0)
		return -1;
	if (task.launched || task_is_away(&task))
		saving_refresh(places, &task, clock_deadline(GUEST_SAVE_TIMEOUT_MS));
	if (!task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", task.name);
	project_at(places->state, task.project.id, &new_task->project);
	if (location_note(&task.project, checkout, err) < 0)
		return -1;
	if (seed_read_base(&task.project, task.name, &new_task->base, err) < 0)
		return -1;
	if (task.base && !new_task->base) {
		err_set(err, "task %s has only its logs left", task.name);
		return err_hint(err, "Start at the commit that it did with: vmrun run --base %s",
				task.base);
	}
	return 0;
}

void config_free(struct config *config)
{
	task_free(&config->task);
	image_free(&config->image);
	strv_free(&config->nix_roots);
	strv_free(&config->machines);
	free(config->setup_commit);
	msg_free(&config->home);
	preset_free(&config->preset);
	settings_free(&config->settings);
}
