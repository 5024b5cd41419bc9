#include "vmrun/report/summary.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/record/record.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/checkout/git.h"
#include "vmrun/control/control.h"
#include "vmrun/project/fetch.h"
#include "vmrun/store/events.h"
#include "vmrun/store/task_record.h"

/* A guest that takes longer is taken to have unsaved work. */
#define ANSWER_TIMEOUT_MS 5000

void summary_ask(struct summary *summary, const struct places *places)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	struct err ignored;

	control.timeout_ms = ANSWER_TIMEOUT_MS;
	if (summary->task.state != TASK_RUNNING ||
	    control_connect(places, summary->task.name, &control, &ignored) < 0)
		return;
	summary->guest = control_open_guest(&control, &ignored);
	summary->guest_deadline = clock_deadline(ANSWER_TIMEOUT_MS);
	if (summary->guest >= 0)
		channel_send(summary->guest, &(struct msg){ .type = GUEST_CHECK }, &ignored);
}

static void take_answer(struct summary *summary)
{
	AUTO(msg_free) struct msg answer = { 0 };
	struct err ignored;

	summary->unsaved = summary->task.unsaved;
	if (summary->guest < 0 ||
	    channel_recv(summary->guest, &answer, clock_left_ms(summary->guest_deadline),
			 &ignored) < 0 ||
	    answer.type != MSG_DONE)
		return;
	summary->unsaved = msg_get_u64(&answer, "unsaved", 1);
	str_replace(&summary->task.save_error, msg_get(&answer, "error"));
}

static int count_commits(struct summary *summary, const struct ref_list *marks, struct err *err)
{
	const struct ref_list *branches = &summary->branches;
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO(git_free) struct git clone = { 0 };

	/* A stash is two or three commits that nobody would count, and a submodule's are its own.
	 */
	for (const struct ref *ref = branches->items; ref < branches->items + branches->len; ref++)
		if (!str_after(ref->name, "saved/") || str_after(ref->name, "saved/heads/"))
			buf_printf(&revs, "%s\n", ref->oid);
	for (size_t i = 0; i < marks->len; i++)
		if (str_after(marks->items[i].name, "given/"))
			buf_printf(&revs, "^%s\n", marks->items[i].oid);
	io.input = revs.data;
	io.input_len = revs.len;
	git_for_store(summary->task.project.bare_clone, &clone);
	if (git_run(&clone, ARGV("rev-list", "--count", "--stdin"), &io, err) < 0)
		return -1;
	buf_chomp(&io.out);
	units_parse_u64(buf_str(&io.out), &summary->commits);
	return 0;
}

/* Whether each of tips is in the history of a commit that was picked. */
static bool were_picked(const struct summary *summary, const struct ref_list *marks,
			struct buf *tips)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(git_free) struct git clone = { 0 };
	struct err ignored;

	for (size_t i = 0; i < marks->len; i++)
		if (str_after(marks->items[i].name, "picked/"))
			buf_printf(tips, "^%s\n", marks->items[i].oid);
	io.input = tips->data;
	io.input_len = tips->len;
	git_for_store(summary->task.project.bare_clone, &clone);
	return git_run(&clone, ARGV("rev-list", "--max-count=1", "--stdin"), &io, &ignored) == 0 &&
	       io.out.len == 0;
}

static bool is_unfetched(const struct summary *summary, const struct ref_list *marks)
{
	const struct ref_list *branches = &summary->branches;
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(ref_list_free) struct ref_list fetched = { 0 };
	AUTO(buf_free) struct buf tips = { 0 };
	struct err ignored;

	/* A checkout that has gone has fetched nothing. */
	if (checkout_open(summary->task.repo, &checkout, &ignored) == 0)
		fetch_read_fetched(&checkout, summary->task.name, &fetched, &ignored);
	for (const struct ref *ref = branches->items; ref < branches->items + branches->len;
	     ref++) {
		AUTO_FREE char *given = xasprintf("given/%s", ref->oid);

		if (!ref_list_find(marks, given) &&
		    !str_eq(ref->oid, ref_list_find(&fetched, ref->name) ?: ""))
			buf_printf(&tips, "%s\n", ref->oid);
	}
	return tips.len > 0 && !(summary->picked && were_picked(summary, marks, &tips));
}

int summary_fill(struct summary *summary, struct err *err)
{
	const struct task *task = &summary->task;
	AUTO_FREE char *heads = xasprintf("refs/heads/%s/", task->name);
	AUTO_FREE char *own = xasprintf("refs/vmrun/%s/", task->name);
	AUTO_FREE char *objects = project_task_objects(&task->project, task->name);
	AUTO(ref_list_free) struct ref_list marks = { 0 };

	take_answer(summary);
	summary->disk_use_bytes = dir_usage(task->dir) + dir_usage(objects);
	/* Until then, even the bare clone may not be there. */
	if (!task->launched)
		return 0;
	if (refs_read(&task->project, heads, &summary->branches, err) < 0 ||
	    refs_read(&task->project, own, &marks, err) < 0 ||
	    (summary->branches.len > 0 && count_commits(summary, &marks, err) < 0))
		return err_wrap(err, "cannot read the branches of %s", task->name);
	for (size_t i = 0; i < marks.len; i++)
		summary->picked = summary->picked || str_after(marks.items[i].name, "picked/");
	summary->unfetched = is_unfetched(summary, &marks);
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
	json_object_set_new(json, "unsaved", json_boolean(summary->unsaved));
	json_object_set_new(json, "save_error", record_string(task->save_error));
	json_object_set_new(json, "left_behind", record_string(task->left_behind));
	json_object_set_new(json, "unfetched", json_boolean(summary->unfetched));
	json_object_set_new(json, "picked", json_boolean(summary->picked));
	json_object_set_new(json, "blocked", refusals_json(&task->blocked));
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
	if (summary->unsaved)
		return "unsaved";
	if (summary->unfetched)
		return "unfetched";
	if (summary->picked)
		return "picked";
	return summary->commits > 0 ? "fetched" : "none";
}

void summary_free(struct summary *summary)
{
	task_free(&summary->task);
	ref_list_free(&summary->branches);
	close_fd(&summary->guest);
}
