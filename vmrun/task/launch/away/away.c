#include "vmrun/task/launch/away/away.h"

#include <time.h>

#include "common/base/alloc.h"
#include "vmrun/state/link/link.h"
#include "vmrun/state/project/fork_refs.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/task/client/collect.h"
#include "vmrun/task/client/leave.h"
#include "vmrun/task/launch/away/exchange.h"
#include "vmrun/task/launch/away/janitor.h"
#include "vmrun/task/launch/boot.h"
#include "vmrun/task/launch/timings.h"

/* For the janitor of a launch that has just been killed. */
#define JANITOR_TIMEOUT_MS 5000
/* A task's image, until its machine has chosen one. */
#define NO_IMAGE_YET ""

/* The original's work comes here first, or the fork would seem to have made it. */
static int inherit_refs(const struct places *places, const struct task *task, struct err *err)
{
	AUTO(fork_refs_free) struct fork_refs refs = { 0 };
	AUTO(task_free) struct task original = { 0 };

	if (task_read(places->state, task->forked_from, &original, err) < 0 ||
	    (collect_work(places, &original, NULL, err) < 0 && err->code == LINK_UNREACHABLE))
		return -1;
	if (fork_refs_read(&task->project, task->forked_from, &refs, err) < 0)
		return -1;
	return fork_refs_write(&task->project, task->name, task->forked_from, &refs, err);
}

/* Fills the project here as for a local task, since this is where its work is reviewed. */
static int order_new(struct exchange *exchange, struct seed *seed, struct err *err)
{
	const struct launch *launch = exchange->launch;
	const struct copy_order wanted = { .places = launch->places,
					   .task = launch->task,
					   .seed = seed };
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = NULL;

	if (boot_seed(launch->task, seed, err) < 0 || seed_offer(seed, err) < 0)
		return -1;
	plan = copy_plan_make(&wanted, err);
	if (!plan)
		return -1;
	timings_mark("prepare");
	return exchange_order(exchange, plan, err);
}

static int order_fork(struct exchange *exchange, struct err *err)
{
	if (inherit_refs(exchange->launch->places, exchange->launch->task, err) < 0)
		return -1;
	return exchange_order(exchange, NULL, err);
}

static int undo(const struct launch *launch, const struct task *task)
{
	struct err ignored;

	teardown_purge(task, &ignored);
	link_release(launch->places, task->machine);
	return -1;
}

static int say_in_doubt(const struct task *task, struct err *err)
{
	return err_hint(err, "The command may have started. See with: vmrun show %s", task->name);
}

/* After the keys have gone, and no answer has come. */
static int settle(struct exchange *exchange, struct err *err)
{
	const struct launch *launch = exchange->launch;
	struct err ignored;
	int started;

	close_fd(&exchange->link.fd);
	started = janitor_settle(launch->places, launch->task, &ignored);
	if (started > 0)
		return err_hint(err,
				"Task %s has started all the same. Join it with: vmrun attach %s",
				launch->task->name, launch->task->name);
	if (started < 0)
		return say_in_doubt(launch->task, err);
	link_release(launch->places, launch->task->machine);
	return -1;
}

/* seed is NULL for a fork. */
static int create(struct launch *launch, struct seed *seed, struct err *err)
{
	AUTO(exchange_free) struct exchange exchange = EXCHANGE_INIT(launch);
	AUTO(janitor_dismiss) struct janitor janitor = JANITOR_INIT;
	struct task *task = launch->task;
	AUTO_FD int lock = -1;

	boot_reset_outcome(task);
	task->created_s = time(NULL);
	if (exchange_prepare(&exchange, seed ? ORDER_NEW : ORDER_FORK, err) < 0)
		return -1;
	str_replace(&task->vm.image, NO_IMAGE_YET);
	lock = task_create(launch->places->state, task, err);
	if (lock < 0)
		return -1;
	if (janitor_start(&janitor, launch->places, task, lock, err) < 0 ||
	    (seed ? order_new(&exchange, seed, err) : order_fork(&exchange, err)) < 0)
		return undo(launch, task);
	janitor_note_keys_sent(&janitor);
	/* Even a refusal may come after the command has started, as when its VM crashes at once. */
	return exchange_start(&exchange, err) < 0 ? settle(&exchange, err) : 0;
}

int away_launch_new(struct launch *launch, struct seed *seed, struct err *err)
{
	return create(launch, seed, err);
}

int away_launch_fork(struct launch *launch, struct err *err)
{
	return create(launch, NULL, err);
}

int away_launch_again(struct launch *launch, struct err *err)
{
	AUTO(exchange_free) struct exchange exchange = EXCHANGE_INIT(launch);
	AUTO(task_free) struct task before = { 0 };
	struct task *task = launch->task;
	struct err ignored;

	if (task_record_read(launch->places->state, task->name, &before, err) < 0 ||
	    exchange_prepare(&exchange, ORDER_AGAIN, err) < 0 ||
	    exchange_order(&exchange, NULL, err) < 0)
		return -1;
	boot_reset_outcome(task);
	task->unsaved = true;
	if (task_record_write(task, err) < 0)
		return -1;
	if (exchange_start(&exchange, err) == 0)
		return 0;
	if (!exchange.refused)
		return say_in_doubt(task, err);
	task_record_write(&before, &ignored);
	return -1;
}

static bool is_in_doubt(const struct task *task)
{
	return task_is_away(task) && !task->launched;
}

int away_free_name(const struct places *places, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = -1;

	if (task_read(places->state, name, &task, err) < 0)
		return 0;
	if (!is_in_doubt(&task)) {
		leave_if_over(places, name);
		return 0;
	}
	lock = task_own(places->state, name, JANITOR_TIMEOUT_MS, &task, err);
	if (lock < 0 || !is_in_doubt(&task))
		return 0;
	if (janitor_settle(places, &task, err) < 0)
		return err_wrap(err, "cannot tell whether the earlier task %s has started", name);
	return 0;
}
