/*
 * allow, deny, share and unshare change a task's policy: through its supervisor if it runs, and
 * otherwise in its record.
 */
#include "vmrun/cli/commands/policy.h"

#include "bridge/shares/attr.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/rule.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/protocol.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/share_links.h"
#include "vmrun/task/copy/copy_call.h"
#include "vmrun/task/launch/away/portable.h"
#include "vmrun/task/launch/network_access.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/network/host.h"
#include "vmrun/vm/control/policy_record.h"

#define GUEST_TIMEOUT_MS 30000

static int edit_record(const struct places *places, const char *name, const struct msg *request,
		       struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(log_close) struct log events = { 0 };
	AUTO_FD int lock = task_own(places->state, name, 0, &task, err);

	if (lock < 0 || task_check_disk(&task, err) < 0 || events_open(&events, task.dir, err) < 0)
		return -1;
	return policy_record_change(&task, request, &events, err);
}

/* Returns 1 if a running task has taken the change, 0 if it is only in the record, or -1. */
static int submit(const struct places *places, const char *name, const struct msg *request,
		  struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (control_connect(places, name, &control, err) == 0 &&
	    control_call(&control, request, NULL, err) == 0)
		return 1;
	if (err->code != ESRCH || edit_record(places, name, request, err) < 0)
		return -1;
	say("task %s is not running; this holds from when it is resumed", name);
	return 0;
}

/* Only warns on failure: the rules must change even if the guest does not answer. */
static void tell_guest(const struct places *places, const char *name, const struct msg *settings)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	struct err err;

	if ((control_connect(places, name, &control, &err) < 0 ||
	     control_call_guest(&control, settings, NULL, GUEST_TIMEOUT_MS, &err) < 0) &&
	    err.code != ESRCH)
		say("warning: cannot set up the guest's tools: %s", err.text);
}

/* They serve nothing until the rules allow their group. A task that is resumed reads them anew. */
static int lend_mirrors(const struct places *places, const char *name, struct msg *mirrors,
			struct msg *guest, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (control_connect(places, name, &control, err) == 0 &&
	    host_lend_mirrors(&control, mirrors, guest, err) == 0)
		return 0;
	return err->code == ESRCH ? 0 : -1;
}

/* The record here follows, so that it never shows a rule which is not in force. */
static int change_rules_away(const struct places *places, struct task *task,
			     const struct net_rules *rules, const struct msg *change,
			     struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_RULES };
	AUTO(strv_free) struct strv texts = { 0 };

	net_rules_format(rules, &texts);
	msg_add_list(&request, "rule", strv_array(&texts));
	if (portable_check_rules(rules, task->machine, err) < 0 ||
	    errand_call(places, task, &request, NULL, NULL, err) < 0)
		return -1;
	return edit_record(places, task->name, change, err);
}

int policy_change_rules(const struct places *places, const char *name,
			const struct net_rules *rules, struct err *err)
{
	bool allows = rules->len > 0 && rules->items[0].allows;
	AUTO(msg_free) struct msg request = { .type = allows ? CONTROL_ALLOW : CONTROL_DENY };
	AUTO(msg_free) struct msg guest = { .type = GUEST_NETWORK };
	AUTO(msg_free) struct msg mirrors = { 0 };
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, name, &task, err) < 0)
		return -1;
	for (size_t i = 0; i < rules->len; i++)
		msg_add(&request, "rule", net_rule_text(&rules->items[i]).text);
	if (task_is_away(&task))
		return change_rules_away(places, &task, rules, &request, err);
	for (size_t i = 0; i < rules->len; i++)
		if (network_access_add_group(&rules->items[i], &request, &guest, &mirrors, err) < 0)
			return -1;
	if (allows && task_is_live(&task) && !network_access_is_granted(&task) &&
	    host_add_certificates(&guest, err) < 0)
		return -1;
	if (mirrors.body.len > 0 && lend_mirrors(places, task.name, &mirrors, &guest, err) < 0)
		return -1;
	/* The guest goes first, so that a command that keeps retrying is set up once it gets
	 * through. */
	if (guest.body.len > 0) {
		msg_add_u64(&guest, "commands_run", 1);
		tell_guest(places, task.name, &guest);
	}
	return submit(places, name, &request, err) < 0 ? -1 : 0;
}

static int change_rules(const struct invocation *call, bool allows, struct err *err)
{
	AUTO(net_rules_free) struct net_rules rules = { 0 };

	for (size_t i = 1; i < call->operands.len; i++) {
		AUTO_FREE char *rule = rule_normalise(call->operands.items[i], err);

		if (!rule || net_rules_add(&rules, rule, allows, err) < 0)
			return COMMAND_MISUSED;
	}
	return policy_change_rules(&call->places, call->operands.items[0], &rules, err);
}

static int allow(const struct invocation *call, struct err *err)
{
	return change_rules(call, true, err);
}

static int deny(const struct invocation *call, struct err *err)
{
	return change_rules(call, false, err);
}

static int submit_share(const struct places *places, const char *name, const struct msg *request,
			struct err *err)
{
	int running = submit(places, name, request, err);
	AUTO(msg_free) struct msg links = { .type = GUEST_LINK_SHARES };
	AUTO(task_free) struct task task = { 0 };

	if (running <= 0)
		return running;
	/* Wait until the guest's kernel has dropped what it cached of /shares. */
	sleep(ATTR_VALID_S);
	if (task_read(places->state, name, &task, err) < 0)
		return -1;
	share_links_add(&task, &links);
	tell_guest(places, task.name, &links);
	return 0;
}

/* Puts the share last, since a copy is of a task's last shares. */
static int copy_share(const struct places *places, struct task *task, const struct share *share,
		      struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_SHARE };
	struct shares others = { 0 };

	shares_copy(&others, &task->shares, share->name);
	shares_free(&task->shares);
	task->shares = others;
	shares_push(&task->shares, share->name, share->dir);
	return copy_call(&(struct copy_order){ places, task, .first_share = others.len }, task,
			 &request, err);
}

int policy_set_share(const struct places *places, struct task *task, const struct share *share,
		     struct err *err)
{
	const char *present = shares_find(&task->shares, share->name);
	AUTO(msg_free) struct msg remove = { .type = CONTROL_REMOVE_SHARE };
	AUTO(msg_free) struct msg add = { .type = CONTROL_ADD_SHARE };

	msg_add(&remove, "name", share->name);
	msg_add(&add, "name", share->name);
	msg_add(&add, "dir", share->dir);
	if (task_is_away(task))
		return copy_share(places, task, share, err) < 0
			       ? -1
			       : edit_record(places, task->name, &add, err);
	if (present && !str_eq(present, share->dir) && task_is_live(task) &&
	    submit(places, task->name, &remove, err) < 0)
		return -1;
	return submit_share(places, task->name, &add, err);
}

int policy_remove_share(const struct places *places, struct task *task, const char *name,
			struct err *err)
{
	AUTO(msg_free) struct msg remove = { .type = CONTROL_REMOVE_SHARE };
	AUTO(msg_free) struct msg request = { .type = LINK_UNSHARE };

	msg_add(&remove, "name", name);
	if (!task_is_away(task))
		return submit_share(places, task->name, &remove, err);
	msg_add(&request, "name", name);
	if (errand_call(places, task, &request, NULL, NULL, err) < 0)
		return -1;
	return edit_record(places, task->name, &remove, err);
}

static int add_share(const struct invocation *call, struct err *err)
{
	const char *spec = call->operands.items[1];
	AUTO(shares_free) struct shares wanted = { 0 };
	AUTO(task_free) struct task task = { 0 };
	size_t before;

	if (task_read(call->places.state, call->operands.items[0], &task, err) < 0)
		return -1;
	before = task.shares.len;
	if (shares_add(&task.shares, spec, err) < 0 || shares_add(&wanted, spec, err) < 0)
		return -1;
	/* On another machine, to share a folder again renews its copy. */
	if (task.shares.len == before && !task_is_away(&task)) {
		say("task %s has that share already", task.name);
		return 0;
	}
	task.share_home |= option_given(call, "share-home");
	if (shares_confirm_home(&task, before, err) < 0)
		return -1;
	return policy_set_share(&call->places, &task, &wanted.items[0], err);
}

static int remove_share(const struct invocation *call, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(call->places.state, call->operands.items[0], &task, err) < 0)
		return -1;
	return policy_remove_share(&call->places, &task, call->operands.items[1], err);
}

const struct command allow_command = {
	.name = "allow",
	.operands = "TASK HOST[:PORT]...",
	.summary = "Let a task reach a host, with no restart",
	.details = "HOST is a name, *.DOMAIN, an address, or a group such as @pypi. With no PORT,\n"
		   "ports 80 and 443 are allowed. The rule is kept across 'vmrun resume'.\n",
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = allow,
};

const struct command deny_command = {
	.name = "deny",
	.operands = "TASK HOST[:PORT]...",
	.summary = "Stop a task from reaching a host, and end its connections there",
	.details =
		"HOST is a name, *.DOMAIN, an address, or a group such as @pypi. With no PORT,\n"
		"every port is denied. Of the rules that match a destination, the latest decides.\n"
		"Rules govern neither a secret's upstream nor a --host-port: stop the task to\n"
		"end their use.\n",
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = deny,
};

const struct command share_command = {
	.name = "share",
	.operands = "TASK [NAME=]DIR",
	.summary = "Show a task a folder, read-only, with no restart",
	.details = "It appears as /shares/NAME, and is kept across 'vmrun resume'. NAME is the\n"
		   "folder's own unless given. A task on another machine gets a copy, which the\n"
		   "same command renews.\n",
	.options = (const struct option[]){ OPTION_SETTING("share-home"), { 0 } },
	.min_operands = 2,
	.max_operands = 2,
	.run = add_share,
};

const struct command unshare_command = {
	.name = "unshare",
	.operands = "TASK SHARE",
	.summary = "Take a shared folder away from a task",
	.details = "SHARE is its name under /shares. Files that are open there can be read no\n"
		   "further. What the guest has read already, it keeps.\n",
	.min_operands = 2,
	.max_operands = 2,
	.run = remove_share,
};
