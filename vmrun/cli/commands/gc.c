#include "vmrun/task/gc/gc.h"

#include "common/base/cleanup.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/gc/machines.h"

static void add_object(void *array, const char *kind, const char *name, uint64_t bytes)
{
	json_array_append_new(array, json_pack("{ss so sI}", "kind", kind, "name",
					       record_string(name), "bytes", (json_int_t)bytes));
}

static void add_row(void *cells, const char *kind, const char *name, uint64_t bytes)
{
	strv_extend(cells, ARGV(kind, name, units_size(bytes).text));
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
	int failures = machine ? gc_run_on(&gc, machine, err) : gc_run(&gc, err);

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
			{ "on", "MACHINE",
			  "Instead, clean up what that ssh destination keeps for you", 0 },
			OPTION_JSON,
			{ 0 } },
	.run = run,
};
