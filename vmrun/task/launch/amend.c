#include "vmrun/task/launch/amend.h"

#include "bridge/egress/rule.h"
#include "bridge/shares/attr.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/events.h"
#include "vmrun/task/launch/access.h"
#include "vmrun/task/launch/exposure.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/network/host.h"
#include "vmrun/vm/control/change.h"

#define GUEST_TIMEOUT_MS 30000

static int edit_record(const struct places *places, const char *name, const struct msg *request,
		       struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(log_close) struct log events = { 0 };
	AUTO_FD int lock = task_own(places->state, name, 0, &task, err);

	if (lock < 0 || task_check_disk(&task, err) < 0 || events_open(&events, &task, err) < 0)
		return -1;
	return change_commit(&task, request, &events, err);
}

/* Returns 1 if a running task has taken the change, 0 if it is only in the record, or -1. */
static int submit(const struct invocation *call, const struct msg *request, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (control_connect(&call->places, name, &control, err) == 0 &&
	    control_call(&control, request, NULL, err) == 0)
		return 1;
	if (err->code != ESRCH || edit_record(&call->places, name, request, err) < 0)
		return -1;
	say("task %s is not running; this holds from when it is resumed", name);
	return 0;
}

/* A guest that does not listen is no reason to leave the rules as they were. */
static void tell_guest(const struct places *places, const char *name, const struct msg *settings)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	struct err err;

	if ((control_connect(places, name, &control, &err) < 0 ||
	     control_call_guest(&control, settings, NULL, GUEST_TIMEOUT_MS, &err) < 0) &&
	    err.code != ESRCH)
		say("warning: cannot set up the guest's tools: %s", err.text);
}

static int read_rules(const struct invocation *call, struct strv *rules, struct err *err)
{
	for (size_t i = 1; i < call->operands.len; i++) {
		AUTO_FREE char *rule = rule_normalise(call->operands.items[i], err);

		if (!rule)
			return -1;
		if (!strv_contains(rules, rule))
			strv_push(rules, rule);
	}
	return 0;
}

static int amend_rules(const struct invocation *call, bool allows, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = allows ? CONTROL_ALLOW : CONTROL_DENY };
	AUTO(msg_free) struct msg guest = { .type = GUEST_NETWORK };
	AUTO(strv_free) struct strv rules = { 0 };
	AUTO(task_free) struct task task = { 0 };

	if (read_rules(call, &rules, err) < 0)
		return COMMAND_MISUSED;
	if (task_read(call->places.state, call->operands.items[0], &task, err) < 0)
		return -1;
	msg_add_list(&request, "rule", strv_array(&rules));
	for (size_t i = 0; i < rules.len; i++)
		if (access_add_group(rules.items[i], allows, &request, &guest, err) < 0)
			return -1;
	if (allows && task_is_live(&task) && !access_is_granted(&task) &&
	    host_add_certificates(&guest, err) < 0)
		return -1;
	/* First, so that a command that keeps trying is ready for the moment it gets through. */
	if (guest.body.len > 0)
		tell_guest(&call->places, task.name, &guest);
	return submit(call, &request, err) < 0 ? -1 : 0;
}

int amend_allow(const struct invocation *call, struct err *err)
{
	return amend_rules(call, true, err);
}

int amend_deny(const struct invocation *call, struct err *err)
{
	return amend_rules(call, false, err);
}

static int submit_share(const struct invocation *call, const struct msg *request, struct err *err)
{
	int running = submit(call, request, err);

	/* For that long, the guest's kernel goes by what it last saw. */
	if (running > 0)
		sleep(ATTR_VALID_S);
	return running < 0 ? -1 : 0;
}

int amend_share(const struct invocation *call, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_ADD_SHARE };
	AUTO(task_free) struct task task = { 0 };
	AUTO_FREE char *name = NULL;
	size_t before;

	if (task_read(call->places.state, call->operands.items[0], &task, err) < 0)
		return -1;
	before = task.shares.len;
	if (shares_add(&task.shares, call->operands.items[1], err) < 0)
		return -1;
	if (task.shares.len == before) {
		say("task %s has that share already", task.name);
		return 0;
	}
	task.share_home |= option_given(call, "share-home");
	if (exposure_confirm_home(&task, before, err) < 0)
		return -1;
	msg_add(&request, "dir", shares_split(task.shares.items[before], &name));
	msg_add(&request, "name", name);
	return submit_share(call, &request, err);
}

int amend_unshare(const struct invocation *call, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_REMOVE_SHARE };

	msg_add(&request, "name", call->operands.items[1]);
	return submit_share(call, &request, err);
}
