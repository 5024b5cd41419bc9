#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/program.h"
#include "common/output/output.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "images/store/names.h"
#include "images/store/registry_ref.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/task/gc/images.h"
#include "vmrun/task/gc/listing.h"
#include "vmrun/task/layers/build.h"
#include "vmrun/vm/host/kvm.h"

/* clang-format off */
#define OPTIONS_RECIPE_HIDING \
	{ "hide", "GLOB", "Copy no matching file; can repeat", 0 }, \
	{ "unhide", "GLOB", "Copy matching secret or git-ignored files; can repeat", 0 }
/* clang-format on */

/* Unlike a launch, this does not warn of emulation: most builds boot no VM. */
static int choose_kvm(const struct invocation *call, bool *kvm, struct err *err)
{
	const char *accel = option_value(call, "accel") ?: "auto";

	return settings_check_option("accel", accel, err) < 0 ? -1 : kvm_choose(accel, kvm, err);
}

static bool is_shipped(const char *name)
{
	AUTO_FREE char *recipe = recipe_find_shipped(name);

	return recipe || str_eq(name, IMAGE_DEFAULT);
}

static int check_name_is_free(const struct recipe_chain *chain, const char *path, struct err *err)
{
	const char *name = chain->recipes[0].name;

	if (is_shipped(name))
		err_set(err, "%s: '%s' is the name of an image that comes with vmrun", path, name);
	else if (str_eq(name, chain->base))
		err_set(err, "%s: the image '%s' cannot be built from itself", path, name);
	else
		return 0;
	return err_hint(err, "Give the recipe another name, with 'name:'.");
}

/* Leaves out the files that the user's settings and the options hide. */
static int read_recipes(const struct invocation *call, const char *spec, struct recipe_chain *chain,
			struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };

	if (referenced_read_image(spec, chain, NULL, err) < 0)
		return -1;
	if (chain->len == 0)
		return 0;
	if (settings_add_user_file(&settings, &call->places, err) < 0 ||
	    launching_add_options(call, &settings, err) < 0)
		return -1;
	return configure_recipes(&call->places, &settings, chain, err);
}

static int build(const struct invocation *call, struct err *err)
{
	const char *spec = call->operands.items[1] ?: IMAGE_DEFAULT;
	const struct recipe *no_extras[] = { NULL };
	struct build_options build = { .places = &call->places };
	AUTO(recipe_chain_free) struct recipe_chain chain = { 0 };
	AUTO(image_free) struct image image = { 0 };

	/* Building the default image boots no VM, so it needs no access to KVM. */
	if (read_recipes(call, spec, &chain, err) < 0 ||
	    ((chain.len > 0 || registry_ref_is(spec) || option_given(call, "accel")) &&
	     choose_kvm(call, &build.kvm, err) < 0) ||
	    (chain.len > 0 && check_name_is_free(&chain, spec, err) < 0) ||
	    build_image_layers(&build, &chain, no_extras, &image, err) < 0)
		return -1;
	if (chain.len > 0 && names_set(call->places.data, chain.recipes[0].name, image.id, err) < 0)
		return -1;
	puts(image.id);
	return 0;
}

/* Executes vmrun-import in place of this process, so it returns only on failure. */
static int import(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[1];
	const char *file = call->operands.items[2];
	AUTO_FREE char *program = NULL;
	bool kvm;

	if (choose_kvm(call, &kvm, err) < 0)
		return -1;
	if (recipe_check_name(name, err) < 0)
		return COMMAND_MISUSED;
	if (is_shipped(name)) {
		err_set(err, "'%s' is the name of an image that comes with vmrun", name);
		err_hint(err, "Choose another, such as my-%s.", name);
		return COMMAND_MISUSED;
	}
	program = program_libexec("vmrun-import", err);
	if (!program)
		return -1;
	execv(program,
	      (char *const *)ARGV(program, call->places.data, name, file, kvm ? "kvm" : "tcg"));
	return err_sys(err, "cannot start %s", program);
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
		const char *given = call->operands.items[i];
		AUTO_FREE char *word =
			registry_ref_is(given) ? registry_ref_image_name(given) : xstrdup(given);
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

static const struct command *const actions[] = {
	&(const struct command){
		.name = "build",
		.operands = "[IMAGE|FILE]",
		.summary = "Build what an image lacks, and print its id",
		.options = (const struct option[]){ OPTION_SETTING("accel"),
						    OPTIONS_RECIPE_HIDING,
						    { 0 } },
		.max_operands = 1,
		.run = build,
	},
	&(const struct command){
		.name = "import",
		.operands = "NAME FILE",
		.summary = "Make an image of a cloud image, tarball or container",
		.options = (const struct option[]){ OPTION_SETTING("accel"), { 0 } },
		.min_operands = 2,
		.max_operands = 2,
		.run = import,
	},
	&(const struct command){
		.name = "ls",
		.summary = "List the images, and what uses each",
		.options = (const struct option[]){ OPTION_JSON, { 0 } },
		.run = list,
	},
	&(const struct command){
		.name = "rm",
		.operands = "NAME|ID...",
		.summary = "Remove an image that no task or other image stands on",
		.min_operands = 1,
		.max_operands = ANY_NUMBER,
		.run = remove_named,
	},
	&(const struct command){
		.name = "prune",
		.summary = "Remove all such images that have no name",
		.run = prune,
	},
	NULL,
};

const struct command image_command = {
	.name = "image",
	.operands = "build|import|ls|rm|prune [ARG...]",
	.summary = "Build, import, list and remove images",
	.details = "'build' takes the name of a recipe that comes with vmrun ('default' unless\n"
		   "given), or a file of yours, whose image then goes by the recipe's name.\n"
		   "'import' takes a qcow2 cloud image, a root tarball, an OCI or 'docker save'\n"
		   "archive, or docker://HOST/NAME. It must have git. --accel is for those two,\n"
		   "--hide and --unhide for 'build', and --json for 'ls'.\n",
	.options =
		(const struct option[]){
			OPTION_SETTING("accel"), OPTIONS_RECIPE_HIDING, OPTION_JSON, { 0 } },
	.actions = actions,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = action_run,
};
