#include "vmrun/task/launch/change_policy.h"

#include "bridge/shares/attr.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/events.h"
#include "vmrun/task/launch/network_access.h"
#include "vmrun/task/launch/share_warnings.h"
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

int change_policy_rules(const struct places *places, const char *name,
			const struct net_rules *rules, struct err *err)
{
	bool allows = rules->items[0].allows;
	AUTO(msg_free) struct msg request = { .type = allows ? CONTROL_ALLOW : CONTROL_DENY };
	AUTO(msg_free) struct msg guest = { .type = GUEST_NETWORK };
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, name, &task, err) < 0)
		return -1;
	for (size_t i = 0; i < rules->len; i++) {
		msg_add(&request, "rule", net_rule_text(&rules->items[i]).text);
		if (network_access_add_group(&rules->items[i], &request, &guest, err) < 0)
			return -1;
	}
	if (allows && task_is_live(&task) && !network_access_is_granted(&task) &&
	    host_add_certificates(&guest, err) < 0)
		return -1;
	/* The guest goes first, so that a command that keeps retrying is set up once it gets
	 * through. */
	if (guest.body.len > 0)
		tell_guest(places, task.name, &guest);
	return submit(places, name, &request, err) < 0 ? -1 : 0;
}

static int submit_share(const struct places *places, const char *name, const struct msg *request,
			struct err *err)
{
	int running = submit(places, name, request, err);

	/* Wait until the guest's kernel has dropped what it cached of /shares. */
	if (running > 0)
		sleep(ATTR_VALID_S);
	return running < 0 ? -1 : 0;
}

int change_policy_share(const struct places *places, const char *task_name, const char *spec,
			bool share_home, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_ADD_SHARE };
	AUTO(task_free) struct task task = { 0 };
	size_t before;

	if (task_read(places->state, task_name, &task, err) < 0)
		return -1;
	before = task.shares.len;
	if (shares_add(&task.shares, spec, err) < 0)
		return -1;
	if (task.shares.len == before) {
		say("task %s has that share already", task.name);
		return 0;
	}
	task.share_home |= share_home;
	if (share_warnings_confirm_home(&task, before, err) < 0)
		return -1;
	msg_add(&request, "dir", task.shares.items[before].dir);
	msg_add(&request, "name", task.shares.items[before].name);
	return submit_share(places, task_name, &request, err);
}

int change_policy_unshare(const struct places *places, const char *task_name, const char *share,
			  struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_REMOVE_SHARE };

	msg_add(&request, "name", share);
	return submit_share(places, task_name, &request, err);
}
