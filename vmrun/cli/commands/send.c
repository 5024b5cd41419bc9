#include "vmrun/cli/commands/send.h"

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/link/protocol.h"
#include "vmrun/state/store/hiding.h"
#include "vmrun/state/store/task_checkout.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/copy/copy_call.h"

#define SEND_TIMEOUT_MS (5 * 60 * 1000)

static int connect_running(const struct places *places, const struct task *task,
			   struct control *out, struct err *err)
{
	/* Of a task on another machine, only the connection tells how it is by now. */
	if ((task->machine || task->state != TASK_STARTING) &&
	    control_connect(places, task->name, out, err) < 0)
		return -1;
	if ((out->away ?: task)->state == TASK_STARTING)
		return err_set(err, "task %s is still starting", task->name);
	return 0;
}

/* After `unshare` of the checkout, the task gets no more of its branches and tags. */
static int read_hiding(const struct places *places, const struct task *task,
		       struct hide_policy *out, struct err *err)
{
	if (hiding_policy(places, task, out, err) < 0)
		return -1;
	for (size_t i = 0; i < task->shares.len; i++)
		if (path_is_within(task->repo, task->shares.items[i].dir))
			return 0;
	return hide_add(&out->hide, ".git", err);
}

/* The project here gets the commit too, since this is where the task's work is reviewed. */
static int deliver(const struct places *places, struct task *task, struct control *control,
		   const struct seed *seed, struct err *err)
{
	const struct copy_order checkout_alone = { places, task, seed, task->shares.len };
	AUTO(msg_free) struct msg request = { .type = LINK_SEND };

	if (task->machine)
		return copy_call(&checkout_alone, task, &request, err);
	return control_call_guest(control, &seed->request, NULL, SEND_TIMEOUT_MS, err);
}

int send_base(const struct places *places, struct task *task, struct seed *seed, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (connect_running(places, task, &control, err) < 0)
		return -1;
	seed->project = &task->project;
	seed->task = task->name;
	seed->request.type = GUEST_SEND;
	if (seed_send(seed, err) == 0 && deliver(places, task, &control, seed, err) == 0)
		return 0;
	return err_wrap(err, "cannot send %.12s to task %s", seed->base, task->name);
}

static int run(const struct invocation *call, struct err *err)
{
	const char *rev = call->operands.len > 1 ? call->operands.items[1] : "HEAD";
	AUTO(task_free) struct task task = { 0 };
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(seed_free) struct seed seed = { .checkout = &checkout };
	AUTO_FREE char *commit = NULL;

	if (task_read(call->places.state, call->operands.items[0], &task, err) < 0 ||
	    task_checkout_open(&task, &checkout, err) < 0 ||
	    checkout_resolve(&checkout, rev, &commit, err) < 0 ||
	    read_hiding(&call->places, &task, &seed.hiding, err) < 0)
		return -1;
	seed.base = commit;
	if (send_base(&call->places, &task, &seed, err) < 0)
		return -1;
	for (size_t i = 0; i < seed.notes.len; i++)
		say("%s", seed.notes.items[i]);
	say("origin/base is now %.12s in task %s", commit, task.name);
	return 0;
}

const struct command send_command = {
	.name = "send",
	.operands = "TASK [REV]",
	.summary = "Give a running task your newer commit, as origin/base",
	.details =
		"REV is HEAD unless given. The task's branch, index and files stay as they are,\n"
		"until it merges origin/base or rebases onto it. It also gets your branches and\n"
		"tags as they are now, but for those that it has moved or checked out.\n",
	.min_operands = 1,
	.max_operands = 2,
	.wants_live_task = true,
	.run = run,
};
