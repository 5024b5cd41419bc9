#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/project/project.h"

static int run(const struct invocation *call, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(project_free) struct project project = { 0 };

	if (checkout_open(".", &checkout, err) < 0)
		return -1;
	project_for_checkout(call->places.state, &checkout, &project);
	/* So that the path can be added as a remote before the first task. */
	if (project_create(&project, &checkout, err) < 0)
		return -1;
	if (option_given(call, "json"))
		output_json(json_pack("{so}", "path", record_string(project.bare_clone)));
	else
		puts(project.bare_clone);
	return 0;
}

const struct command remote_command = {
	.name = "remote",
	.summary = "Print the path of this project's bare clone",
	.details = "Any git tool can fetch from it: git fetch \"$(vmrun remote)\" TASK/work\n",
	.options = (const struct option[]){ OPTION_JSON, { 0 } },
	.run = run,
};
