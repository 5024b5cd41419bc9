#include "vmrun/task/copy/copy_call.h"

#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/task_link.h"

int copy_call(const struct copy_order *order, struct task *task, struct msg *request,
	      struct err *err)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = copy_plan_make(order, err);
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int fd = -1;

	if (!plan)
		return -1;
	msg_add(request, "task", task->name);
	fd = link_open(order->places, task->machine, request, err);
	if (fd < 0)
		return -1;
	if (copy_send(plan, fd, err) < 0 || copy_await(fd, err) < 0)
		return link_explain(task->machine, "copy the files to", err);
	if (errand_await(fd, task->machine, &answer, err) < 0)
		return -1;
	task_link_note(order->places, task, &answer);
	return link_expect_done(&answer, task->machine, err);
}
