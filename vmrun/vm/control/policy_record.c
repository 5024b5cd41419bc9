#include "vmrun/vm/control/policy_record.h"

#include "bridge/egress/decide.h"
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/record/record.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/vm/control/protocol.h"

static void swap(struct strv *a, struct strv *b)
{
	struct strv was = *a;

	*a = *b;
	*b = was;
}

/* Exchanges one of the task's lists for wanted, if that can be stored. */
static int store(struct task *task, struct strv *list, struct strv *wanted, struct err *err)
{
	swap(list, wanted);
	if (task_record_write(task, err) == 0)
		return 0;
	swap(list, wanted);
	return -1;
}

static void forget_refusals(struct refusals *blocked, const struct strv *allowed,
			    const struct msg *request)
{
	AUTO(strv_free) struct strv members = { 0 };

	msg_get_list(request, "member", &members);
	for (size_t i = blocked->len; i-- > 0;) {
		const struct refusal *refusal = &blocked->items[i];
		AUTO_FREE char *remedy = xasprintf("+%s", refusal->rule ?: "");

		if (strv_contains(allowed, remedy) ||
		    rules_allow(allowed, &members, refusal->host, refusal->port))
			refusals_remove(blocked, refusal->host, refusal->port);
	}
}

static int change_rules(struct task *task, const struct msg *request, struct log *events,
			struct err *err)
{
	bool allows = request->type == CONTROL_ALLOW;
	AUTO(strv_free) struct strv given = { 0 };
	AUTO(strv_free) struct strv added = { 0 };
	AUTO(strv_free) struct strv wanted = { 0 };

	msg_get_list(request, "rule", &given);
	for (size_t i = 0; i < given.len; i++)
		strv_push_owned(&added, xasprintf("%c%s", allows ? '+' : '-', given.items[i]));
	for (size_t i = 0; i < task->rules.len; i++)
		if (!strv_contains(&given, task->rules.items[i] + 1))
			strv_push(&wanted, task->rules.items[i]);
	strv_extend(&wanted, strv_array(&added));
	if (wanted.len > TASK_RULES_MAX && wanted.len > task->rules.len) {
		err_set(err, "a task can have at most %d rules", TASK_RULES_MAX);
		return err_hint(err, "Start another from its work with: vmrun run --from %s",
				task->name);
	}
	if (allows)
		forget_refusals(&task->blocked, &added, request);
	if (store(task, &task->rules, &wanted, err) < 0)
		return -1;
	events_log(events, allows ? "allow" : "deny",
		   json_pack("{so}", "rules", record_strings(&given)));
	return 0;
}

const char *policy_record_find_share(const struct task *task, const char *name, struct err *err)
{
	const char *dir = shares_find(&task->shares, name);

	if (dir)
		return dir;
	err_set(err, "task %s has no share called '%s'", task->name, name);
	err_hint(err, "See their names with: vmrun show %s", task->name);
	return NULL;
}

static int change_shares(struct task *task, const struct msg *request, struct log *events,
			 struct err *err)
{
	bool adds = request->type == CONTROL_ADD_SHARE;
	const char *name = msg_get(request, "name") ?: "";
	const char *dir =
		adds ? msg_get(request, "dir") : policy_record_find_share(task, name, err);
	AUTO(shares_free) struct shares other = { 0 };
	struct task changed = *task;

	if (!dir)
		return adds ? err_set(err, "a share needs a name and a folder") : -1;
	shares_copy(&other, &task->shares, name);
	if (adds)
		shares_push(&other, name, dir);
	changed.shares = other;
	if (task_record_write(&changed, err) < 0)
		return -1;
	other = task->shares;
	task->shares = changed.shares;
	events_log(events, adds ? "share" : "unshare",
		   json_pack("{so so}", "name", record_string(name), "dir", record_string(dir)));
	return 0;
}

int policy_record_change(struct task *task, const struct msg *request, struct log *events,
			 struct err *err)
{
	if (request->type == CONTROL_ALLOW || request->type == CONTROL_DENY)
		return change_rules(task, request, events, err);
	return change_shares(task, request, events, err);
}
