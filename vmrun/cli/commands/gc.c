#include "vmrun/task/gc/gc.h"

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/gc/machines.h"
#include "vmrun/task/settings/settings.h"

static void add_object(void *array, const char *kind, const char *name, uint64_t bytes)
{
	json_array_append_new(array, json_pack("{ss so sI}", "kind", kind, "name",
					       record_string(name), "bytes", (json_int_t)bytes));
}

static void add_row(void *cells, const char *kind, const char *name, uint64_t bytes)
{
	strv_extend(cells, ARGV(kind, name, units_size(bytes).text));
}

/* Returns as gc_run() does. */
static int run_on(const struct gc *gc, const char *name, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };
	const struct machine *known;
	int failures = 0;

	if (settings_add_user_file(&settings, gc->places, err) < 0)
		return -1;
	known = machines_find(&settings.machines, name);
	for (const char *const *it = known ? strv_array(&known->ssh) : ARGV(name); *it; it++) {
		int result = gc_run_on(gc, *it, err);

		failures += result < 0 ? say_failure(err, 1) : result;
	}
	return failures;
}

static int run(const struct invocation *call, struct err *err)
{
	bool json = option_given(call, "json");
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();
	const struct gc gc = {
		.places = &call->places,
		.dry_run = option_given(call, "dry-run"),
		.report = json ? add_object : add_row,
		.context = json ? (void *)array : &cells,
	};
	const char *machine = option_value(call, "on");
	int failures = machine && !str_eq(machine, SETTING_THIS_MACHINE) ? run_on(&gc, machine, err)
									 : gc_run(&gc, err);

	if (json)
		output_json(take_ptr(&array));
	else if (cells.len > 0)
		output_table(&cells, 3);
	else if (failures == 0)
		say("nothing to remove");
	return failures > 0 ? EXIT_FAILURE : failures;
}

const struct command gc_command = {
	.name = "gc",
	.summary = "Remove what no task needs any more, and list it",
	.details = "That is: tasks discarded 30 days ago whose work was all fetched, picked or\n"
		   "dropped, what crashes left behind, vmrun's copy of each project that has no\n"
		   "task, and image layers that have no name and have gone unused for 30 days.\n",
	.options =
		(const struct option[]){
			{ "dry-run", NULL, "Only list it", 'n' },
			{ "on", "MACHINE", "Instead, clean up what that machine keeps for you", 0 },
			OPTION_JSON,
			{ 0 } },
	.run = run,
};
