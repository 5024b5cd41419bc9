/* Tells the client how its tasks are, and how much room this machine has. */
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "vmrun/cli/report/summary.h"
#include "vmrun/cli/serve/slurm/slurm.h"
#include "vmrun/state/link/task_status.h"
#include "vmrun/vm/host/kvm.h"

#define MEMINFO_MAX 65536
#define AVAILABLE "MemAvailable:"

/* A task that cannot be read fails the answer: leaving it out would say that it is gone. */
static int read_tasks(const struct serving *serving, struct tasks *out, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (serving->task)
		strv_push(&names, serving->task);
	else if (task_list(serving->places.state, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(serving->places.state, names.items[i], &task, err) == 0)
			tasks_push(out, &task);
		else if (err->code != ENOENT)
			return -1;
	}
	return 0;
}

static int send_row(const struct serving *serving, const struct summary *summary, struct err *err)
{
	AUTO(msg_free) struct msg row = { .type = LINK_TASK };

	msg_add(&row, "name", summary->task->name);
	task_status_describe(&row, summary->task);
	work_describe(&summary->work, &row);
	msg_add_u64(&row, "disk_use_bytes", summary->disk_use_bytes);
	return channel_send(serving->fd, &row, err);
}

static uint64_t free_memory_bytes(void)
{
	AUTO(buf_free) struct buf text = { 0 };
	const char *line = NULL;
	struct err ignored;

	if (file_read("/proc/meminfo", MEMINFO_MAX, &text, &ignored) == 0)
		line = strstr(buf_str(&text), AVAILABLE);
	return line ? strtoull(line + strlen(AVAILABLE), NULL, 10) * KIB : 0;
}

static void describe_machine(const struct tasks *tasks, struct msg *answer)
{
	uint64_t promised = 0;
	struct err ignored;
	bool kvm;

	for (size_t i = 0; i < tasks->len; i++)
		if (task_is_live(&tasks->items[i]))
			promised += tasks->items[i].vm.memory_bytes;
	if (kvm_choose("auto", &kvm, &ignored) == 0)
		msg_add(answer, "accel", kvm ? "kvm" : "tcg");
	msg_add_u64(answer, "free_memory_bytes", free_memory_bytes());
	msg_add_u64(answer, "promised_memory_bytes", promised);
}

int serve_status(struct serving *serving, struct err *err)
{
	AUTO(tasks_free) struct tasks tasks = { 0 };
	AUTO(summaries_free) struct summaries summaries = { 0 };
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };

	if (read_tasks(serving, &tasks, err) < 0 || slurm_send_rows(serving, err) < 0)
		return -1;
	summaries_read(&serving->places, tasks.items, tasks.len, &summaries);
	for (size_t i = 0; i < summaries.len; i++)
		if (send_row(serving, &summaries.items[i], err) < 0)
			return -1;
	describe_machine(&tasks, &answer);
	return serve_answer(serving, &answer, err);
}
