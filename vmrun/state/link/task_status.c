#include "vmrun/state/link/task_status.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/rule.h"
#include "images/store/layout.h"
#include "vmrun/state/link/task_prompts.h"
#include "vmrun/state/store/activity.h"

#define HOST_MAX 255
/* The end of the year 9999. */
#define TIME_MAX_S 253402300799

/* clang-format off */
static const struct field status_fields[] = {
	FIELD(task, error, TEXT),
	FIELD(task, save_error, TEXT),
	FIELD(task, left_behind, TEXT),
	FIELD(task, queued_for, TEXT),
	FIELD(task, needs_key, FLAG),
	FIELD(task, unsaved, FLAG),
	FIELD(task, used_network, FLAG),
	FIELD(task, out_of_memory, FLAG),
	FIELD(task, disk_full, FLAG),
	{ 0 },
};
/* clang-format on */

static void add_refusals(struct msg *msg, const struct refusals *list)
{
	for (const struct refusal *it = list->items; it < list->items + list->len; it++) {
		msg_add(msg, "blocked_host", it->host);
		msg_add_u64(msg, "blocked_port", it->port);
		msg_add(msg, "blocked_reason", it->reason);
		msg_add(msg, "blocked_rule", it->rule ?: "");
	}
}

static void add_record(struct msg *msg, const struct task *task)
{
	msg_add(msg, "task_state", task_state_name(task->state));
	msg_add_u64(msg, "launched", task->launched);
	msg_add(msg, "image", task->vm.image ?: "");
	msg_add_u64(msg, "kvm", task->vm.kvm);
	msg_add_u64(msg, "ended_s", task->ended_s);
	if (task->exit_code != NO_EXIT_CODE)
		msg_add_u64(msg, "exit_code", task->exit_code);
	for (const struct field *field = status_fields; field->key; field++) {
		const void *member = (const char *)task + field->offset;
		AUTO_FREE char *key = xasprintf("task_%s", field->key);

		if (field->type == FIELD_FLAG)
			msg_add_u64(msg, key, *(const bool *)member);
		else if (*(char *const *)member)
			msg_add(msg, key, *(char *const *)member);
	}
	add_refusals(msg, &task->blocked);
	if (task->digest_there) {
		msg_add_u64(msg, "discarded_there", task->discarded_there);
		msg_add(msg, "work_digest", task->digest_there);
		msg_add_u64(msg, "work_commits", task->commits_there);
		msg_add_u64(msg, "has_work", task->has_work_there);
	}
}

static void add_activity(struct msg *msg, const struct task *task)
{
	AUTO(activity_free) struct activity activity = { 0 };

	activity_read(task, &activity);
	activity_report(&activity, msg);
}

void task_status_describe(struct msg *msg, const struct task *task)
{
	add_record(msg, task);
	add_activity(msg, task);
	task_prompts_describe(msg, task);
}

bool task_status_state(const struct msg *status, enum task_state *out)
{
	return task_state_parse(msg_get(status, "task_state"), out);
}

static void take_fields(struct task *task, const struct msg *status)
{
	for (const struct field *field = status_fields; field->key; field++) {
		void *member = (char *)task + field->offset;
		AUTO_FREE char *key = xasprintf("task_%s", field->key);
		const char *value = msg_get(status, key);

		if (field->type == FIELD_FLAG) {
			*(bool *)member = value && str_eq(value, "1");
		} else {
			free(*(char **)member);
			*(char **)member = value ? xstrndup(value, TASK_STATUS_TEXT_MAX) : NULL;
		}
	}
}

static void take_refusals(struct refusals *list, const struct msg *status)
{
	refusals_free(list);
	for (size_t i = 0; i < REFUSALS_MAX; i++) {
		AUTO_FREE char *host = msg_dup_nth(status, "blocked_host", i);
		AUTO_FREE char *port = msg_dup_nth(status, "blocked_port", i);
		AUTO_FREE char *reason = msg_dup_nth(status, "blocked_reason", i);
		AUTO_FREE char *rule = msg_dup_nth(status, "blocked_rule", i);
		struct net_rule parsed;
		struct err ignored;

		if (!host[0] || strlen(host) > HOST_MAX || strlen(reason) > TASK_STATUS_TEXT_MAX)
			return;
		/* The user is offered the rule as part of a command to type. */
		refusals_add(list, host, (uint16_t)strtoul(port, NULL, 10), reason,
			     net_rule_parse(rule, true, &parsed, &ignored) == 0
				     ? net_rule_text(&parsed).text
				     : NULL);
	}
}

static void take_work(struct task *task, const struct msg *status)
{
	const char *digest = msg_get(status, "work_digest");

	if (!digest)
		return;
	free(task->digest_there);
	task->digest_there = xstrndup(digest, TASK_STATUS_TEXT_MAX);
	task->commits_there = MIN(msg_get_u64(status, "work_commits", 0), INT32_MAX);
	task->has_work_there = msg_get_u64(status, "has_work", 1);
}

static void take_status(struct task *task, const struct msg *status, enum task_state state)
{
	uint64_t exit_code = msg_get_u64(status, "exit_code", UINT64_MAX);
	const char *image = msg_get(status, "image");

	task->exit_code = exit_code <= EXIT_CODE_MAX ? (int)exit_code : NO_EXIT_CODE;
	task->state = state;
	/* Only our own discard makes a task discarded, since gc acts on that. */
	if (state == TASK_DISCARDED || state == TASK_EXITED)
		task->state = task->exit_code == NO_EXIT_CODE ? TASK_STOPPED : TASK_EXITED;
	/* Nor can a task go back to one that never started, which holds no work. */
	task->launched |= msg_get_u64(status, "launched", 0) != 0;
	if (image && layout_is_id(image))
		str_replace(&task->vm.image, image);
	task->vm.kvm = msg_get_u64(status, "kvm", 0);
	task->ended_s = MIN(msg_get_u64(status, "ended_s", 0), TIME_MAX_S);
	take_fields(task, status);
	take_refusals(&task->blocked, status);
	take_work(task, status);
	task->discarded_there = state == TASK_DISCARDED;
	task->leaving &= !task_is_live(task);
}

static void take_absence(struct task *task)
{
	if (task->leaving) {
		task->state = task_is_live(task) ? TASK_STOPPED : task->state;
		return;
	}
	task->state = TASK_CRASHED;
	free(task->error);
	task->error =
		xasprintf(task->launched ? "%s no longer has it" : "its launch on %s was cut short",
			  task->machine);
}

static bool differ(const struct msg *a, const struct msg *b)
{
	return a->body.len != b->body.len || memcmp(a->body.data, b->body.data, b->body.len) != 0;
}

bool task_status_apply(struct task *task, const struct msg *status)
{
	AUTO(msg_free) struct msg before = { 0 };
	AUTO(msg_free) struct msg after = { 0 };
	enum task_state state;

	if (task->state == TASK_DISCARDED)
		return false;
	add_record(&before, task);
	if (msg_get(status, "missing"))
		take_absence(task);
	else if (task_status_state(status, &state))
		take_status(task, status, state);
	add_record(&after, task);
	return differ(&before, &after);
}

bool task_status_has_new_activity(const struct task *task, const struct msg *status)
{
	AUTO(activity_free) struct activity activity = { 0 };
	AUTO(msg_free) struct msg stored = { 0 };
	AUTO(msg_free) struct msg told = { 0 };
	enum task_state state;

	if (task->state == TASK_DISCARDED || !task_status_state(status, &state))
		return false;
	add_activity(&stored, task);
	activity_apply(&activity, status);
	activity_report(&activity, &told);
	return differ(&stored, &told);
}

int task_status_store_activity(const struct task *task, const struct msg *status, struct err *err)
{
	AUTO(activity_free) struct activity activity = { 0 };

	activity_apply(&activity, status);
	return activity_write(task, &activity, err);
}
