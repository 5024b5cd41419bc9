#include "vmrun/task/launch/caller.h"

#include "common/base/cleanup.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/share_links.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/launch/time_zone.h"
#include "vmrun/vm/control/protocol.h"

#define SAVE_INTERVAL "1m"

static void describe_guest(const struct task *task, struct msg *setup)
{
	AUTO_FREE char *time_zone =
		task->launched || task->forked_from ? NULL : time_zone_of_host();

	setup->type = GUEST_SETUP;
	msg_add(setup, "hostname", task->name);
	if (time_zone)
		msg_add(setup, "time_zone", time_zone);
	msg_add_list(setup, "limit", strv_array(&task->vm.limits));
	share_links_add(task, setup);
}

int caller_gather(const struct task *task, bool terminal, struct caller *caller, struct err *err)
{
	uint64_t interval_ms;

	if (caller->start.type)
		return 0;
	if (units_parse_duration(getenv("VMRUN_SAVE_INTERVAL") ?: SAVE_INTERVAL, &interval_ms,
				 err) < 0)
		return err_wrap(err, "VMRUN_SAVE_INTERVAL");
	describe_guest(task, &caller->setup);
	caller->start.type = CONTROL_START;
	msg_add_u64(&caller->start, "save_interval_ms", interval_ms);
	run_request_describe(&caller->start, task, &task->command, terminal);
	run_request_add_values(&caller->values, &task->env);
	return 0;
}

void caller_free(struct caller *caller)
{
	msg_free(&caller->setup);
	msg_free(&caller->start);
	buf_wipe(&caller->values.body);
}
