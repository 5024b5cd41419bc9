#include "vmrun/vm/control/policy_record.h"

#include "bridge/egress/decide.h"
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/record/record.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/vm/control/protocol.h"

/* Takes a destination off the task's list of refusals if one of the new rules lets it through. */
static void forget_refusals(struct refusals *blocked, const struct net_rules *allowed,
			    const struct msg *request)
{
	AUTO(members_free) struct members members = { 0 };

	members_read(request, &members);
	for (size_t i = blocked->len; i-- > 0;) {
		const struct refusal *refusal = &blocked->items[i];
		struct endpoint to = endpoint_of(refusal->host, refusal->port);

		if (net_rules_have(allowed, refusal->rule ?: "") ||
		    decide(allowed, &members, &to).verdict == DECISION_ALLOW)
			refusals_remove(blocked, refusal->host, refusal->port);
	}
}

/* The new rules go last, where they decide, and take the place of older ones with the same text. */
static int change_rules(struct task *task, const struct msg *request, struct log *events,
			struct err *err)
{
	bool allows = request->type == CONTROL_ALLOW;
	AUTO(strv_free) struct strv given = { 0 };
	AUTO(net_rules_free) struct net_rules added = { 0 };
	AUTO(net_rules_free) struct net_rules wanted = { 0 };
	struct task changed;

	msg_get_list(request, "rule", &given);
	for (size_t i = 0; i < given.len; i++)
		if (net_rules_add(&added, given.items[i], allows, err) < 0)
			return -1;
	for (size_t i = 0; i < task->rules.len; i++)
		if (!net_rules_have(&added, net_rule_text(&task->rules.items[i]).text))
			net_rules_push(&wanted, &task->rules.items[i]);
	for (size_t i = 0; i < added.len; i++)
		net_rules_push(&wanted, &added.items[i]);
	if (wanted.len > TASK_RULES_MAX && wanted.len > task->rules.len) {
		err_set(err, "a task can have at most %d rules", TASK_RULES_MAX);
		return err_hint(err, "Start another from its work with: vmrun run --from %s",
				task->name);
	}
	if (allows)
		forget_refusals(&task->blocked, &added, request);
	changed = *task;
	changed.rules = wanted;
	if (task_record_write(&changed, err) < 0)
		return -1;
	wanted = task->rules;
	task->rules = changed.rules;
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
