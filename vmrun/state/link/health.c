#include "vmrun/state/link/health.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "vmrun/state/link/task_status.h"

/* So that sums cannot overflow. */
#define MEMORY_MAX (GIB << 20)

int health_read(const struct survey *survey, size_t index, struct health *out, struct err *err)
{
	const struct link *link = &survey->links[index];
	struct cursor rest = cursor_over(survey->heard[index].data, survey->heard[index].len);
	AUTO(msg_free) struct msg msg = { 0 };
	enum task_state state;
	int found;

	*out = (struct health){ 0 };
	if (link->fd < 0) {
		*err = link->err;
		return -1;
	}
	while ((found = survey_next(&rest, link->machine, &msg, err)) > 0) {
		out->tasks++;
		out->running_tasks += task_status_state(&msg, &state) && state == TASK_RUNNING;
	}
	if (found < 0)
		return -1;
	if (msg_get(&msg, "accel"))
		out->accel = str_eq(msg_get(&msg, "accel"), "kvm") ? "kvm" : "tcg";
	out->free_memory_bytes = MIN(msg_get_u64(&msg, "free_memory_bytes", 0), MEMORY_MAX);
	out->promised_memory_bytes = MIN(msg_get_u64(&msg, "promised_memory_bytes", 0), MEMORY_MAX);
	return 0;
}
