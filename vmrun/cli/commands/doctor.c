#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/escape.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/doctor/checks.h"

/* Flushes each row, since the last checks are slow. problem is NULL if the check passed. */
static void print_row(const struct check *check, const char *problem)
{
	const char *verdict = !problem ? "ok" : check->kind == CHECK_OPTIONAL ? "note" : "FAIL";
	const char *text = problem ?: check->purpose;
	AUTO(strv_free) struct strv lines = { 0 };

	strv_split(&lines, text, strlen(text), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		AUTO_FREE char *line = escape_dup(lines.items[i], ESCAPE_LINE);

		printf("%-6s%-12s%s\n", i == 0 ? verdict : "", i == 0 ? check->name : "", line);
	}
	fflush(stdout);
}

static json_t *to_json(const struct check *check, const char *problem)
{
	return json_pack("{ss sb sb so}", "name", check->name, "ok", !problem, "optional",
			 check->kind == CHECK_OPTIONAL, "problem", record_string(problem));
}

static void doctor_free(struct doctor *doctor)
{
	settings_free(&doctor->settings);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(doctor_free)
	struct doctor doctor = { .places = &call->places,
				 .may_boot = !option_given(call, "no-boot") };
	json_auto_t *array = json_array();
	int status = EXIT_SUCCESS;

	doctor.accel = option_value(call, "accel");
	if (doctor.accel && settings_check_option("accel", doctor.accel, err) < 0)
		return COMMAND_MISUSED;
	for (const struct check *check = checks; check->name; check++) {
		const char *problem;
		int result;

		if (check->kind == CHECK_BOOT && !doctor.may_boot)
			continue;
		result = check->run ? check->run(err) : check->run_with(&doctor, err);
		problem = result < 0 ? err->text : NULL;
		if (problem && check->kind != CHECK_OPTIONAL) {
			status = EXIT_FAILURE;
			doctor.may_boot = false;
		}
		if (option_given(call, "json"))
			json_array_append_new(array, to_json(check, problem));
		else
			print_row(check, problem);
	}
	if (option_given(call, "json"))
		output_json(take_ptr(&array));
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Check that this machine has what vmrun needs",
	.details =
		"Each problem comes with how to mend it. A note does not stop tasks from running.\n"
		"If nothing fails, it builds the default image if need be, and tries a task.\n",
	.options =
		(const struct option[]){ { "no-boot", NULL, "Build no image, and boot no VM", 0 },
					 OPTION_SETTING("accel"),
					 OPTION_JSON,
					 { 0 } },
	.run = run,
};
