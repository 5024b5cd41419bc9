#include "vmrun/state/store/task_record.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/record/record.h"

#define TASK_FORMAT 1
/* For a task that an older vmrun would boot without its backing files. */
#define TASK_FORMAT_FORKED 2
/* For a task on another machine, which an older vmrun would take for discarded. */
#define TASK_FORMAT_AWAY 3

/* clang-format off */
const struct field task_fields[] = {
	FIELD(task, machine, TEXT),
	FIELD(task, is_job, FLAG),
	FIELD(task, job_options, LIST),
	FIELD(task, job_time_ms, NUMBER),
	FIELD(task, queued_for, TEXT),
	FIELD(task, needs_key, FLAG),
	FIELD(task, repo, TEXT),
	FIELD(task, subfolder, TEXT),
	FIELD(task, base, TEXT),
	FIELD(task, from, TEXT),
	FIELD(task, forked_from, TEXT),
	FIELD(task, agent, TEXT),
	FIELD(task, asked_image, TEXT),
	FIELD(task, image_by_option, FLAG),
	FIELD(task, environments, LIST),
	FIELD(task, has_user_data, FLAG),
	FIELD(task, kvm_cpus, NUMBER),
	FIELD(task, timeout_ms, NUMBER),
	FIELD(task, discard_at_end, FLAG),
	FIELD(task, is_trial, FLAG),
	FIELD(task, env, LIST),
	FIELD(task, command, LIST),
	FIELD(task, prompt, TEXT),
	FIELD(task, message_id, NUMBER),
	FIELD(task, is_interactive, FLAG),
	FIELD(task, hide, LIST),
	FIELD(task, unhide, LIST),
	FIELD(task, share_home, FLAG),
	FIELD(task, rules, RULES),
	FIELD(task, host_ports, LIST),
	FIELD(task, reverse_forwards, LIST),
	FIELD(task, address_range, TEXT),
	FIELD(task, secrets, LIST),
	FIELD(task, launched, FLAG),
	FIELD(task, unsaved, FLAG),
	FIELD(task, used_network, FLAG),
	FIELD(task, out_of_memory, FLAG),
	FIELD(task, disk_full, FLAG),
	FIELD(task, status_unseen, FLAG),
	FIELD(task, output_unseen, FLAG),
	FIELD(task, purging, FLAG),
	FIELD(task, save_error, TEXT),
	FIELD(task, left_behind, TEXT),
	FIELD(task, error, TEXT),
	FIELD(task, backing_files, NUMBER),
	FIELD(task, created_s, NUMBER),
	FIELD(task, ended_s, NUMBER),
	FIELD(task, discarded_s, NUMBER),
	FIELD(task, supervisor_pid, NUMBER),
	FIELD(task, qemu_pid, NUMBER),
	FIELD(task, digest_there, TEXT),
	FIELD(task, commits_there, NUMBER),
	FIELD(task, has_work_there, FLAG),
	FIELD(task, discarded_there, FLAG),
	FIELD(task, leaving, FLAG),
	{ 0 },
};
/* clang-format on */

static int format_of(const struct task *task)
{
	if (task->machine)
		return TASK_FORMAT_AWAY;
	return task->backing_files > 0 ? TASK_FORMAT_FORKED : TASK_FORMAT;
}

int task_record_read(const char *state_dir, const char *name, struct task *out, struct err *err)
{
	AUTO(task_free)
	struct task task = {
		.name = xstrdup(name),
		.dir = xasprintf("%s/tasks/%s", state_dir, name),
	};
	AUTO_FREE char *path = task_path(&task, TASK_RECORD);
	json_auto_t *record = record_read(path, TASK_FORMAT_AWAY, err);
	const json_t *exit_code = json_object_get(record, "exit_code");
	const char *project = json_string_value(json_object_get(record, "project"));
	AUTO(strv_free) struct strv shares = { 0 };

	if (!record)
		return -1;
	fields_from_json(task_fields, record, &task);
	fields_from_json(vm_spec_fields, record, &task.vm);
	record_get_strings(record, "shares", &shares);
	if (!project || !task.repo || !task.vm.image || !shares_parse(&shares, &task.shares) ||
	    !task_state_parse(json_string_value(json_object_get(record, "state")), &task.state))
		return err_set(err, "%s is damaged", path);
	refusals_from_json(json_object_get(record, "blocked"), &task.blocked);
	project_at(state_dir, project, &task.project);
	task.exit_code =
		json_is_integer(exit_code) ? (int)json_integer_value(exit_code) : NO_EXIT_CODE;

	task_free(out);
	*out = task;
	task = (struct task){ 0 };
	return 0;
}

int task_record_write(const struct task *task, struct err *err)
{
	AUTO_FREE char *path = task_path(task, TASK_RECORD);
	json_auto_t *record =
		json_pack("{s:s, s:s, s:o}", "project", task->project.id, "state",
			  task_state_name(task->state), "exit_code", task_record_exit_code(task));

	fields_to_json(task_fields, task, record);
	fields_to_json(vm_spec_fields, &task->vm, record);
	json_object_set_new(record, "shares", task_record_shares(task));
	json_object_set_new(record, "blocked", refusals_json(&task->blocked));
	return record_write(path, format_of(task), record, err);
}

json_t *task_record_shares(const struct task *task)
{
	AUTO(strv_free) struct strv texts = { 0 };

	shares_format(&task->shares, &texts);
	return record_strings(&texts);
}

json_t *task_record_exit_code(const struct task *task)
{
	return task->exit_code == NO_EXIT_CODE ? json_null() : json_integer(task->exit_code);
}

void task_free(struct task *task)
{
	free(task->name);
	free(task->dir);
	fields_free(task_fields, task);
	fields_free(vm_spec_fields, &task->vm);
	project_free(&task->project);
	shares_free(&task->shares);
	refusals_free(&task->blocked);
	msg_free(&task->status);
	*task = (struct task){ 0 };
}
