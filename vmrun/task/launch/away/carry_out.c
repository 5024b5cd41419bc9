#include "vmrun/task/launch/away/carry_out.h"

#include "common/base/alloc.h"
#include "vmrun/state/store/backing.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/task/fork/fork.h"
#include "vmrun/task/launch/same_image.h"

/* For a launch to notice that its client has gone, and for its VM to end. */
#define ABANDON_TIMEOUT_MS 30000

int carry_out_abandon(const struct places *places, const char *name, struct err *err)
{
	int64_t deadline = clock_deadline(ABANDON_TIMEOUT_MS);

	do {
		AUTO(task_free) struct task task = { 0 };
		AUTO_FD int lock = -1;

		if (task_read(places->state, name, &task, err) == 0 && task.launched)
			return 0;
		lock = task_own(places->state, name, 0, &task, err);
		if (lock >= 0)
			return task.launched ? 0 : teardown_purge(&task, err);
	} while (err->code == EWOULDBLOCK && clock_left_ms(deadline) > 0);
	return err->code == ENOENT ? 0 : -1;
}

static int free_name(const struct places *places, const char *name, struct err *err)
{
	if (carry_out_abandon(places, name, err) < 0)
		return -1;
	if (task_check_name_free(places->state, name, err) == 0)
		return 0;
	err_set(err, "an earlier task called %s is still there", name);
	return err_hint(err, "Choose another name.");
}

static int prepare_new(struct order *order, const struct copy *copy, struct err *err)
{
	struct config *config = &order->config;
	struct task *task = &config->task;

	copy_use(config->places, copy, task, &order->seed);
	config->checkout = &copy->checkout;
	if ((!order->is_of_job && free_name(config->places, task->name, err) < 0) ||
	    configure_sizes(&config->settings, task, err) < 0 ||
	    same_image_reuse(config->places, &config->settings, task, err) < 0)
		return -1;
	if (configure_host(config, err) == 0)
		return 0;
	if (err->code != ENOENT || config->image.id)
		return -1;
	return err_hint(err,
			"Each machine has its own images. Import it there, or name its recipe.");
}

static int prepare_again(struct order *order, struct err *err)
{
	struct config *config = &order->config;
	AUTO_FREE char *name = xstrdup(config->task.name);

	order->lock = task_own(config->places->state, name, 0, &config->task, err);
	if (order->lock < 0 ||
	    (order->kind == ORDER_AGAIN && task_check_disk(&config->task, err) < 0) ||
	    backing_mend(&config->task, err) < 0)
		return -1;
	order_apply_changes(order, &config->task);
	return configure_vm_again(&config->settings, &config->task, err);
}

static int prepare_fork(struct order *order, struct err *err)
{
	struct config *config = &order->config;
	struct task *task = &config->task;
	AUTO_FREE char *name = xstrdup(task->name);
	AUTO_FREE char *original = xstrdup(task->forked_from);

	if (task_read(config->places->state, original, task, err) < 0 ||
	    (!task_is_live(task) && task_check_disk(task, err) < 0) ||
	    free_name(config->places, name, err) < 0)
		return -1;
	fork_describe(task, name);
	order_apply_changes(order, task);
	return configure_vm_again(&config->settings, task, err);
}

int carry_out_prepare(struct order *order, const struct copy *copy, struct err *err)
{
	if (order->kind == ORDER_NEW)
		return prepare_new(order, copy, err);
	return order->kind == ORDER_AGAIN || order->is_of_job ? prepare_again(order, err)
							      : prepare_fork(order, err);
}

int carry_out_launch(struct order *order, struct err *err)
{
	AUTO_FD int lock = take_fd(&order->lock);
	struct launch *launch = &order->launch;

	if (launch_use_config(launch, &order->config, &order->seed, err) < 0)
		return -1;
	if (order->kind == ORDER_AGAIN)
		return launch_again(launch, lock, err);
	if (order->kind == ORDER_FORK)
		return order->is_of_job ? launch_stored_fork(launch, lock, err)
					: launch_fork(launch, err);
	if (order->is_of_job) {
		/* A standby VM would keep the job's node, and no other task could claim it. */
		launch->standby_wanted = 0;
		if (free_name(launch->places, launch->task->name, err) < 0)
			return -1;
	}
	return launch_new(launch, &order->seed, err);
}
