#include "vmrun/state/link/task_prompts.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/state/link/task_status.h"

void task_prompts_describe_list(struct msg *status, const struct prompts *prompts)
{
	for (size_t i = 0; i < prompts->len; i++)
		if (prompt_is_waiting(&prompts->items[i]))
			msg_add_u64(status, "waiting_id", prompts->items[i].id);
}

void task_prompts_describe(struct msg *status, const struct task *task)
{
	AUTO(prompts_free) struct prompts prompts = { 0 };
	struct err ignored;

	if (task->agent)
		prompts_read(task, &prompts, &ignored);
	task_prompts_describe_list(status, &prompts);
}

/* Returns whether any has changed. */
static bool mark_waiting(struct prompts *prompts, const struct msg *status)
{
	AUTO(strv_free) struct strv ids = { 0 };
	enum task_state state;
	bool changed = false;

	if (!task_status_state(status, &state))
		return false;
	msg_get_list(status, "waiting_id", &ids);
	for (struct prompt *prompt = prompts->items; prompt < prompts->items + prompts->len;
	     prompt++) {
		AUTO_FREE char *id = xasprintf("%" PRIu64, prompt->id);
		bool waits = prompt->id && strv_contains(&ids, id);

		changed |= prompt->pending != waits;
		prompt->pending = waits;
	}
	return changed;
}

bool task_prompts_are_outdated(const struct task *task, const struct msg *status)
{
	AUTO(prompts_free) struct prompts prompts = { 0 };
	struct err ignored;

	return task->agent && prompts_read(task, &prompts, &ignored) == 0 &&
	       mark_waiting(&prompts, status);
}

static void drop_latest(struct prompts *prompts, size_t count)
{
	for (size_t i = prompts->len; i-- > 0;) {
		struct prompt *prompt = &prompts->items[i];

		/* Only a message that waited, as far as we last heard, can have been dropped. */
		prompt->pending = prompt->pending && count > 0;
		count -= prompt->pending;
	}
	prompts_drop_waiting(prompts);
}

int task_prompts_update(const struct task *task, size_t dropped, const struct prompt *said,
			const struct msg *status, struct err *err)
{
	AUTO(prompts_free) struct prompts prompts = { 0 };

	if (prompts_read(task, &prompts, err) < 0)
		return -1;
	if (dropped > 0)
		drop_latest(&prompts, dropped);
	if (said && prompts_add(&prompts, said, err) < 0)
		return -1;
	return mark_waiting(&prompts, status) || said || dropped > 0
		       ? prompts_write(task, &prompts, err)
		       : 0;
}
