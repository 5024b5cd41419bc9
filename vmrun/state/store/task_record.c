#include "vmrun/state/store/task_record.h"

#include <stddef.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/record/record.h"

#define TASK_FORMAT 1

enum kind {
	TEXT,
	LIST,
	NUMBER,
	FLAG,
};

/* The fields that are stored as they are. One that a record lacks reads as zero. */
static const struct field {
	const char *key;
	enum kind kind;
	size_t offset;
} fields[] = {
/* clang-format off */
#define FIELD(member, kind) { #member, kind, offsetof(struct task, member) }
#define VM_FIELD(member, kind) { #member, kind, offsetof(struct task, vm.member) }
	FIELD(repo, TEXT),
	FIELD(base, TEXT),
	FIELD(from, TEXT),
	VM_FIELD(image, TEXT),
	FIELD(agent, TEXT),
	FIELD(has_user_data, FLAG),
	VM_FIELD(kvm, FLAG),
	VM_FIELD(cpus, NUMBER),
	FIELD(kvm_cpus, NUMBER),
	VM_FIELD(memory_bytes, NUMBER),
	VM_FIELD(disk_bytes, NUMBER),
	FIELD(timeout_ms, NUMBER),
	FIELD(discard_at_end, FLAG),
	FIELD(env, LIST),
	FIELD(command, LIST),
	FIELD(hide, LIST),
	FIELD(unhide, LIST),
	FIELD(share_home, FLAG),
	FIELD(rules, LIST),
	FIELD(secrets, LIST),
	VM_FIELD(limits, LIST),
	FIELD(launched, FLAG),
	FIELD(unsaved, FLAG),
	FIELD(used_network, FLAG),
	FIELD(status_unseen, FLAG),
	FIELD(output_unseen, FLAG),
	FIELD(purging, FLAG),
	FIELD(save_error, TEXT),
	FIELD(left_behind, TEXT),
	FIELD(error, TEXT),
	FIELD(created_s, NUMBER),
	FIELD(ended_s, NUMBER),
	FIELD(discarded_s, NUMBER),
	FIELD(supervisor_pid, NUMBER),
	FIELD(qemu_pid, NUMBER),
#undef FIELD
	/* clang-format on */
};

static json_t *encode(const struct field *field, const struct task *task)
{
	const void *member = (const char *)task + field->offset;

	switch (field->kind) {
	case TEXT:
		return record_string(*(char *const *)member);
	case LIST:
		return record_strings(member);
	case NUMBER:
		return json_integer((json_int_t) * (const uint64_t *)member);
	case FLAG:
		return json_boolean(*(const bool *)member);
	}
	return NULL;
}

static void decode(const struct field *field, const json_t *record, struct task *task)
{
	const json_t *value = json_object_get(record, field->key);
	void *member = (char *)task + field->offset;

	switch (field->kind) {
	case TEXT:
		*(char **)member = record_get_string(record, field->key);
		break;
	case LIST:
		record_get_strings(record, field->key, member);
		break;
	case NUMBER:
		*(uint64_t *)member = json_integer_value(value);
		break;
	case FLAG:
		*(bool *)member = json_is_true(value);
		break;
	}
}

static bool decode_state(const char *name, enum task_state *state)
{
	for (*state = TASK_STARTING; name && *state <= TASK_DISCARDED; ++*state)
		if (str_eq(name, task_state_name(*state)))
			return true;
	return false;
}

int task_record_read(const char *state_dir, const char *name, struct task *out, struct err *err)
{
	AUTO(task_free)
	struct task task = {
		.name = xstrdup(name),
		.dir = xasprintf("%s/tasks/%s", state_dir, name),
	};
	AUTO_FREE char *path = task_path(&task, TASK_RECORD);
	json_auto_t *record = record_read(path, TASK_FORMAT, err);
	const json_t *exit_code = json_object_get(record, "exit_code");
	const char *project = json_string_value(json_object_get(record, "project"));
	AUTO(strv_free) struct strv shares = { 0 };

	if (!record)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		decode(&fields[i], record, &task);
	record_get_strings(record, "shares", &shares);
	if (!project || !task.repo || !task.vm.image || !shares_parse(&shares, &task.shares) ||
	    !decode_state(json_string_value(json_object_get(record, "state")), &task.state))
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

	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		json_object_set_new(record, fields[i].key, encode(&fields[i], task));
	json_object_set_new(record, "shares", task_record_shares(task));
	json_object_set_new(record, "blocked", refusals_json(&task->blocked));
	return record_write(path, TASK_FORMAT, record, err);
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
