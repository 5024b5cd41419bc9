#include "vmrun/project/fetch.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "vmrun/cli/output.h"
#include "vmrun/commands/commands.h"
#include "vmrun/store/task.h"

#define SHORT_OID_LEN 12

struct fetch {
	const struct invocation *call;
	struct checkout checkout;
	struct project project;
	struct ref_list changed;
};

static void fetch_free(struct fetch *fetch)
{
	checkout_free(&fetch->checkout);
	project_free(&fetch->project);
	ref_list_free(&fetch->changed);
}

static int fetch_one(struct fetch *fetch, const char *name, struct err *err)
{
	AUTO(ref_list_free) struct ref_list changed = { 0 };
	AUTO(task_free) struct task task = { 0 };
	bool named = fetch->call->operands.len > 0;

	if (task_read(fetch->call->places.state, name, &task, err) < 0)
		return !named && err->code == ENOENT ? 0 : -1;
	/* If the task's own checkout has gone, this is presumably where it moved to. */
	if (!str_eq(task.project.id, fetch->project.id) && (!named || file_exists(task.repo))) {
		err_set(err, "task %s belongs to another repository", name);
		return named ? err_hint(err, "Fetch it from within %s", task.repo) : 0;
	}
	if (task.launched && fetch_task(&task.project, &fetch->checkout, name, &changed, err) < 0)
		return -1;
	for (size_t i = 0; i < changed.len; i++) {
		AUTO_FREE char *ref = xasprintf("vmrun/%s/%s", name, changed.items[i].name);

		ref_list_push(&fetch->changed, ref, changed.items[i].oid);
	}
	return 0;
}

static void print_json(const struct ref_list *changed)
{
	json_t *array = json_array();

	for (const struct ref *ref = changed->items; ref < changed->items + changed->len; ref++)
		json_array_append_new(array, json_pack("{so ss?}", "ref", record_string(ref->name),
						       "commit", ref->oid[0] ? ref->oid : NULL));
	output_json(array);
}

static void print_table(const struct ref_list *changed)
{
	AUTO(strv_free) struct strv cells = { 0 };

	for (const struct ref *ref = changed->items; ref < changed->items + changed->len; ref++) {
		strv_push_owned(&cells,
				xstrndup(ref->oid[0] ? ref->oid : "deleted", SHORT_OID_LEN));
		strv_push(&cells, ref->name);
	}
	output_table(&cells, 2);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(fetch_free) struct fetch fetch = { .call = call };
	AUTO(strv_free) struct strv names = { 0 };
	int status = EXIT_SUCCESS;

	strv_extend(&names, strv_array(&call->operands));
	if (checkout_open(".", &fetch.checkout, err) < 0 ||
	    (names.len == 0 && task_list(call->places.state, &names, err) < 0))
		return -1;
	project_for_checkout(call->places.state, &fetch.checkout, &fetch.project);
	for (size_t i = 0; i < names.len; i++)
		if (fetch_one(&fetch, names.items[i], err) < 0)
			status = say_failure(err, EXIT_FAILURE);

	if (option_given(call, "json"))
		print_json(&fetch.changed);
	else if (fetch.changed.len > 0)
		print_table(&fetch.changed);
	else if (status == EXIT_SUCCESS)
		say("nothing new to fetch");
	return status;
}

const struct command fetch_command = {
	.name = "fetch",
	.operands = "[TASK...]",
	.summary = "Bring tasks' branches into this checkout, as vmrun/TASK/*",
	.details = "With no TASK, all of this project's. Only objects and refs/remotes/vmrun/\n"
		   "change: no tag comes along, and no hook runs.\n",
	.options = (const struct option[]){ OPTION_JSON, { 0 } },
	.max_operands = ANY_NUMBER,
	.run = run,
};
