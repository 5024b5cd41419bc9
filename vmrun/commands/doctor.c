#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/record/record.h"
#include "vmrun/cli/output.h"
#include "vmrun/commands/commands.h"
#include "vmrun/doctor/checks.h"

static const char *verdict(const struct check *check, bool passed)
{
	if (passed)
		return "ok";
	return check->optional ? "note" : "FAIL";
}

static void add_rows(struct strv *cells, const struct check *check, const struct err *problem)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (!problem) {
		strv_extend(cells, ARGV(verdict(check, true), check->name, check->purpose));
		return;
	}
	strv_split(&lines, problem->text, strlen(problem->text), '\n');
	for (size_t i = 0; i < lines.len; i++)
		strv_extend(cells, ARGV(i == 0 ? verdict(check, false) : "",
					i == 0 ? check->name : "", lines.items[i]));
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();
	int status = EXIT_SUCCESS;

	for (const struct check *check = checks; check->name; check++) {
		bool passed = check->run(&call->places, err) == 0;

		if (!passed && !check->optional)
			status = EXIT_FAILURE;
		add_rows(&cells, check, passed ? NULL : err);
		json_array_append_new(array,
				      json_pack("{ss sb sb so}", "name", check->name, "ok", passed,
						"optional", check->optional, "problem",
						record_string(passed ? NULL : err->text)));
	}
	if (option_given(call, "json"))
		output_json(take_ptr(&array));
	else
		output_table(&cells, 3);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Check that this machine has what vmrun needs",
	.details = "Each problem comes with how to mend it. A note does not stop tasks from "
		   "running.\n",
	.options = (const struct option[]){ OPTION_JSON, { 0 } },
	.run = run,
};
