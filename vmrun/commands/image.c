#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/text/suggest.h"
#include "common/text/units.h"
#include "images/store/names.h"
#include "vmrun/bake/bake.h"
#include "vmrun/cli/output.h"
#include "vmrun/commands/commands.h"
#include "vmrun/commands/image_import.h"
#include "vmrun/gc/images.h"
#include "vmrun/gc/listing.h"
#include "vmrun/host/kvm.h"
#include "vmrun/launch/settings.h"
#include "vmrun/launch/start.h"

struct action {
	const char *name;
	const char *usage;
	size_t min_operands; /* after the action's name */
	size_t max_operands;
	const char *options[4];
	int (*run)(const struct invocation *call, struct err *err);
};

/* Builds say nothing of a lack of KVM, since most of them boot no VM. */
static int choose_kvm(const struct invocation *call, bool *kvm, struct err *err)
{
	const char *accel = option_value(call, "accel") ?: "auto";
	struct task task = { 0 };

	if (str_eq(accel, "auto"))
		task.kvm = kvm_check(err) == 0;
	else if (settings_choose_accel(accel, &task, err) < 0)
		return -1;
	*kvm = task.kvm;
	return 0;
}

static int check_name_is_free(const struct blueprint *blueprint, const char *path, struct err *err)
{
	const char *name = blueprint->recipes[0].name;
	AUTO_FREE char *shipped = recipe_find_shipped(name);

	if (shipped || str_eq(name, IMAGE_DEFAULT))
		err_set(err, "%s: '%s' is the name of an image that comes with vmrun", path, name);
	else if (str_eq(name, blueprint->base))
		err_set(err, "%s: the image '%s' cannot be built from itself", path, name);
	else
		return 0;
	return err_hint(err, "Give the recipe another name, with 'name:'.");
}

static int build(const struct invocation *call, struct err *err)
{
	const char *spec = call->operands.items[1] ?: IMAGE_DEFAULT;
	const struct recipe *no_extras[] = { NULL };
	struct oven oven = { .places = &call->places };
	AUTO(blueprint_free) struct blueprint blueprint = { 0 };
	AUTO(image_free) struct image image = { 0 };

	if (choose_kvm(call, &oven.kvm, err) < 0 ||
	    named_read_image(spec, &blueprint, NULL, err) < 0 ||
	    (blueprint.len > 0 && check_name_is_free(&blueprint, spec, err) < 0) ||
	    bake_image(&oven, &blueprint, no_extras, &image, err) < 0)
		return -1;
	if (blueprint.len > 0 &&
	    names_set(call->places.data, blueprint.recipes[0].name, image.id, err) < 0)
		return -1;
	puts(image.id);
	return 0;
}

static int import(const struct invocation *call, struct err *err)
{
	bool kvm;

	return choose_kvm(call, &kvm, err) < 0 ? -1 : image_import(call, kvm, err);
}

static int list(const struct invocation *call, struct err *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO(strv_free) struct strv cells = { 0 };

	if (catalog_read(&call->places, &catalog, err) < 0)
		return -1;
	if (option_given(call, "json")) {
		output_json(listing_json(&catalog));
	} else if (catalog.len == 0) {
		say("there are no images. The first task builds one, or: vmrun image build");
	} else {
		listing_cells(&catalog, &cells);
		output_table(&cells, LISTING_COLUMNS);
	}
	return 0;
}

static void add_up(void *total, const char *kind, const char *name, uint64_t bytes)
{
	(void)kind;
	(void)name;
	*(uint64_t *)total += bytes;
}

static int remove_named(const struct invocation *call, struct err *err)
{
	int status = 0;

	for (size_t i = 1; i < call->operands.len; i++) {
		const char *word = call->operands.items[i];
		uint64_t bytes = 0;
		const struct gc gc = { &call->places, .report = add_up, .context = &bytes };

		if (images_remove(&gc, word, err) < 0)
			status = say_failure(err, EXIT_FAILURE);
		else if (bytes == 0)
			say("removed the name %s; its image has another", word);
		else
			say("removed %s, which frees %s", word, units_size(bytes).text);
	}
	return status;
}

static int prune(const struct invocation *call, struct err *err)
{
	uint64_t bytes = 0;
	const struct gc gc = { &call->places, .report = add_up, .context = &bytes };

	if (images_prune(&gc, 0, err) < 0)
		return -1;
	if (bytes == 0)
		say("nothing to remove");
	else
		say("freed %s", units_size(bytes).text);
	return 0;
}

static const struct action actions[] = {
	{ "build", "[--accel ACCEL] [NAME|FILE]", 0, 1, { "accel" }, build },
	{ "import", "[--accel ACCEL] NAME FILE", 2, 2, { "accel" }, import },
	{ "ls", "[--json]", 0, 0, { "json" }, list },
	{ "rm", "NAME|ID...", 1, ANY_NUMBER, { NULL }, remove_named },
	{ "prune", "", 0, 0, { NULL }, prune },
};

static bool takes_option(const struct action *action, const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(action->options) && action->options[i]; i++)
		if (str_eq(action->options[i], name))
			return true;
	return false;
}

static int check_words(const struct action *action, const struct invocation *call, struct err *err)
{
	size_t count = call->operands.len - 1;

	for (const struct option *option = call->command->options; option->name; option++)
		if (option_given(call, option->name) && !takes_option(action, option->name))
			return err_set(err, "'image %s' has no option --%s", action->name,
				       option->name);
	if (count < action->min_operands || count > action->max_operands)
		return err_set(err, "too %s arguments for 'image %s'",
			       count < action->min_operands ? "few" : "many", action->name);
	return 0;
}

static int no_such_action(const struct invocation *call, struct err *err)
{
	const char *names[ARRAY_LEN(actions) + 1] = { 0 };
	const char *near;

	for (size_t i = 0; i < ARRAY_LEN(actions); i++)
		names[i] = actions[i].name;
	near = suggest(call->operands.items[0], names);
	err_set(err, "'image' cannot '%s'", call->operands.items[0]);
	if (near)
		err_hint(err, "Did you mean '%s'?", near);
	err_hint(err, "Usage: vmrun image %s", call->command->operands);
	return COMMAND_MISUSED;
}

static int run(const struct invocation *call, struct err *err)
{
	for (const struct action *action = actions; action < actions + ARRAY_LEN(actions);
	     action++) {
		if (!str_eq(action->name, call->operands.items[0]))
			continue;
		if (check_words(action, call, err) == 0)
			return action->run(call, err);
		err_hint(err, "Usage: vmrun image %s%s%s", action->name, *action->usage ? " " : "",
			 action->usage);
		return COMMAND_MISUSED;
	}
	return no_such_action(call, err);
}

const struct command image_command = {
	.name = "image",
	.operands = "build|import|ls|rm|prune [ARG...]",
	.summary = "Build, import, list and remove images",
	.details =
		"build [NAME|FILE]  Builds what an image lacks, and prints its id. NAME is a\n"
		"                   recipe that comes with vmrun ('default'), and FILE one of\n"
		"                   yours, whose image then goes by the recipe's name.\n"
		"import NAME FILE   Makes an image of a qcow2 cloud image, a root tarball, or an\n"
		"                   OCI or 'docker save' archive. It must have git.\n"
		"ls                 Lists the images, and what uses each.\n"
		"rm NAME|ID...      Removes an image that no task or other image stands on.\n"
		"prune              Removes all such images that have no name.\n",
	.options = (const struct option[]){ OPTION_ACCEL, OPTION_JSON, { 0 } },
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
