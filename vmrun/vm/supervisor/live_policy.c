#include "vmrun/vm/supervisor/live_policy.h"

#include "common/base/str.h"
#include "vmrun/vm/control/policy_record.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/egress.h"
#include "vmrun/vm/supervisor/isolate.h"
#include "vmrun/vm/supervisor/mirrors.h"

static int commit(struct supervisor *sup, const struct msg *request, struct err *err)
{
	return policy_record_change(&sup->task, request, &sup->event_log, err);
}

static int add_share(struct supervisor *sup, const struct msg *request, struct err *err)
{
	const char *name = msg_get(request, "name");
	const char *dir = msg_get(request, "dir");
	const char *present;
	struct err ignored;

	if (!name || !dir)
		return err_set(err, "a share needs a name and a folder");
	present = policy_record_find_share(&sup->task, name, &ignored);
	if (present)
		return str_eq(present, dir)
			       ? 0
			       : err_set(err, "%s is /shares/%s already", present, name);
	if (isolate_share(name, dir, err) == 0 && commit(sup, request, err) == 0)
		return 0;
	isolate_unshare(name, &ignored);
	return -1;
}

/* Unmounts before it writes the record, so that a full disk cannot keep the folder shared. */
static int remove_share(struct supervisor *sup, const struct msg *request, struct err *err)
{
	const char *name = msg_get(request, "name") ?: "";

	if (!policy_record_find_share(&sup->task, name, err) || isolate_unshare(name, err) < 0)
		return -1;
	if (commit(sup, request, err) < 0)
		return err_wrap(err, "the share is gone, but only until the task is resumed");
	return 0;
}

int live_policy_change(struct supervisor *sup, const struct msg *request, struct err *err)
{
	/* Until the command starts, the launcher is still acting on the record as it read it. */
	if (!sup->command) {
		err_set(err, "task %s is still starting", sup->task.name);
		return err_hint(err, "Try again in a moment.");
	}
	switch (request->type) {
	case CONTROL_ADD_SHARE:
		return add_share(sup, request, err) < 0 ? -1 : 1;
	case CONTROL_REMOVE_SHARE:
		return remove_share(sup, request, err) < 0 ? -1 : 1;
	default:
		if (commit(sup, request, err) < 0)
			return -1;
		mirrors_apply(sup, request);
		return egress_apply(sup, request);
	}
}
