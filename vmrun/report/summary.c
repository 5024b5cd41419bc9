#include "vmrun/report/summary.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/record/record.h"
#include "common/text/units.h"
#include "vmrun/checkout/git.h"
#include "vmrun/project/fetch.h"
#include "vmrun/store/events.h"
#include "vmrun/store/task_record.h"

static int count_commits(struct summary *summary, struct err *err)
{
	const struct task *task = &summary->task;
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO(git_free) struct git clone = { 0 };

	/* A stash is two or three commits that nobody would count. */
	for (size_t i = 0; i < summary->branches.len; i++)
		if (!str_after(summary->branches.items[i].name, "saved/stash/"))
			buf_printf(&revs, "%s\n", summary->branches.items[i].oid);
	if (task->base)
		buf_printf(&revs, "^%s\n", task->base);
	io.input = revs.data;
	io.input_len = revs.len;
	git_for_store(task->project.bare_clone, &clone);
	if (git_run(&clone, ARGV("rev-list", "--count", "--stdin"), &io, err) < 0)
		return -1;
	buf_chomp(&io.out);
	units_parse_u64(buf_str(&io.out), &summary->commits);
	return 0;
}

static bool is_unfetched(const struct summary *summary)
{
	const struct task *task = &summary->task;
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(ref_list_free) struct ref_list fetched = { 0 };
	struct err ignored;

	/* A checkout that has gone has fetched nothing. */
	if (checkout_open(task->repo, &checkout, &ignored) == 0)
		fetch_read_fetched(&checkout, task->name, &fetched, &ignored);
	for (size_t i = 0; i < summary->branches.len; i++) {
		const struct ref *branch = &summary->branches.items[i];

		if (!str_eq(branch->oid, task->base ?: "") &&
		    !str_eq(branch->oid, ref_list_find(&fetched, branch->name) ?: ""))
			return true;
	}
	return false;
}

int summary_fill(struct summary *summary, struct err *err)
{
	const struct task *task = &summary->task;
	AUTO_FREE char *prefix = xasprintf("refs/heads/%s/", task->name);
	AUTO_FREE char *objects = project_task_objects(&task->project, task->name);

	summary->disk_use_bytes = dir_usage(task->dir) + dir_usage(objects);
	/* Until then, even the bare clone may not be there. */
	if (!task->launched)
		return 0;
	if (refs_read(&task->project, prefix, &summary->branches, err) < 0 ||
	    (summary->branches.len > 0 && count_commits(summary, err) < 0))
		return err_wrap(err, "cannot read the branches of %s", task->name);
	summary->unfetched = summary->branches.len > 0 && is_unfetched(summary);
	return 0;
}

json_t *summary_json(const struct summary *summary)
{
	const struct task *task = &summary->task;
	json_t *json = json_object();

	json_object_set_new(json, "name", json_string(task->name));
	json_object_set_new(json, "state", json_string(task_state_name(task->state)));
	json_object_set_new(json, "exit_code", task_record_exit_code(task));
	json_object_set_new(json, "error", record_string(task->error));
	json_object_set_new(json, "repo", record_string(task->repo));
	json_object_set_new(json, "base", record_string(task->base));
	json_object_set_new(json, "accel", json_string(task_accel_name(task)));
	json_object_set_new(json, "created", events_time(task->created_s));
	json_object_set_new(json, "ended", events_time(task->ended_s));
	json_object_set_new(json, "commits", json_integer((json_int_t)summary->commits));
	json_object_set_new(json, "unfetched", json_boolean(summary->unfetched));
	json_object_set_new(json, "disk_use_bytes",
			    json_integer((json_int_t)summary->disk_use_bytes));
	return json;
}

char *summary_state(const struct summary *summary)
{
	const struct task *task = &summary->task;

	if (task->state == TASK_EXITED)
		return xasprintf("exited (%d)", task->exit_code);
	return xstrdup(task_state_name(task->state));
}

const char *summary_work(const struct summary *summary)
{
	if (summary->unfetched)
		return "unfetched";
	return summary->commits > 0 ? "fetched" : "none";
}

void summary_free(struct summary *summary)
{
	task_free(&summary->task);
	ref_list_free(&summary->branches);
}
