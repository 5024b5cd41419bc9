#include "vmrun/state/store/shortage.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"

void shortage_note(struct task *task, const struct msg *answer)
{
	task->out_of_memory = msg_get_u64(answer, "out_of_memory", 0);
	task->disk_full = msg_get_u64(answer, "disk_full", 0);
}

/* Twice as much, up to max. It is written exactly, since a rounded size could be refused. */
static void add_option(struct buf *options, const char *name, uint64_t bytes, uint64_t max)
{
	uint64_t more = MIN(2 * bytes, max);

	if (more <= bytes)
		return;
	if (more % GIB == 0)
		buf_printf(options, " --%s %" PRIu64 "G", name, more / GIB);
	else
		buf_printf(options, " --%s %" PRIu64 "M", name, more / MIB);
}

static void add_advice(struct buf *text, const struct task *task)
{
	AUTO(buf_free) struct buf options = { 0 };

	if (task->out_of_memory)
		add_option(&options, "memory", task->vm.memory_bytes, vm_memory_max());
	if (task->disk_full)
		add_option(&options, "disk", task->vm.disk_bytes, VM_DISK_MAX);
	if (options.len == 0)
		buf_puts(text, "A VM can have no more on this machine.");
	else if (task->state == TASK_DISCARDED)
		buf_printf(text, "Next time, give it more: vmrun run%s", options.data);
	else if (task_is_live(task))
		buf_printf(text, "To go on with more: vmrun stop %s; vmrun resume%s %s", task->name,
			   options.data, task->name);
	else
		buf_printf(text, "To go on with more: vmrun resume%s %s", options.data, task->name);
}

char *shortage_describe(const struct task *task)
{
	struct buf text = { 0 };

	if (!task->out_of_memory && !task->disk_full)
		return NULL;
	buf_printf(&text, "task %s", task->name);
	if (task->disk_full)
		buf_printf(&text, " filled its disk (%s)%s", units_size(task->vm.disk_bytes).text,
			   task->out_of_memory ? " and" : "");
	if (task->out_of_memory)
		buf_printf(&text, " ran out of memory (%s), so a process was killed",
			   units_size(task->vm.memory_bytes).text);
	buf_puts(&text, "\n");
	add_advice(&text, task);
	return buf_take(&text);
}

void shortage_say(const struct task *task)
{
	AUTO_FREE char *text = shortage_describe(task);

	if (text)
		say("%s", text);
}
