/* Gives a task a newer base or another share, from a copy; or takes a share away. */
#include "vmrun/state/store/copies.h"
#include "common/base/cleanup.h"
#include "vmrun/cli/commands/policy.h"
#include "vmrun/cli/commands/send.h"
#include "vmrun/cli/serve/serve.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/task/copy/copy.h"

static int begin(struct serving *serving, struct errand *errand, struct task *task, struct err *err)
{
	if (errand_begin(errand, serving->fd, err) < 0)
		return -1;
	return task_read(serving->places.state, serving->task ?: "", task, err);
}

int serve_send(struct serving *serving, struct err *err)
{
	AUTO(errand_end) struct errand errand = ERRAND_INIT;
	AUTO(copy_close) struct copy copy = COPY_INIT;
	AUTO(task_free) struct task task = { 0 };
	AUTO(seed_free) struct seed seed = { 0 };

	if (copy_receive(&serving->places, serving->fd, &copy, err) < 0 ||
	    begin(serving, &errand, &task, err) < 0)
		return -1;
	if (!copy.base)
		return err_set(err, "the copy has no commit");
	copy_use_checkout(&copy, &seed);
	return send_base(&serving->places, &task, &seed, err);
}

int serve_share(struct serving *serving, struct err *err)
{
	AUTO(errand_end) struct errand errand = ERRAND_INIT;
	AUTO(copy_close) struct copy copy = COPY_INIT;
	AUTO(task_free) struct task task = { 0 };

	if (copy_receive(&serving->places, serving->fd, &copy, err) < 0 ||
	    begin(serving, &errand, &task, err) < 0)
		return -1;
	if (copy.shares.len != 1)
		return err_set(err, "the copy is not of one share");
	/* A share that is renewed goes first, and must come back even if the client hangs up. */
	errand_hold(true);
	return policy_set_share(&serving->places, &task, &copy.shares.items[0], err);
}

int serve_unshare(struct serving *serving, struct err *err)
{
	const char *name = msg_get(&serving->request, "name") ?: "";
	AUTO(errand_end) struct errand errand = ERRAND_INIT;
	AUTO(task_free) struct task task = { 0 };

	if (begin(serving, &errand, &task, err) < 0 ||
	    (shares_find(&task.shares, name) &&
	     policy_remove_share(&serving->places, &task, name, err) < 0))
		return -1;
	return copies_sweep(serving->places.state, err);
}
