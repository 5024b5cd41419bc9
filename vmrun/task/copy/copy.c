/* Puts a copy that has been received to use. */
#include "vmrun/task/copy/copy.h"

#include "common/base/alloc.h"
#include "vmrun/state/store/copies.h"

void copy_use_checkout(const struct copy *copy, struct seed *seed)
{
	struct err ignored;

	seed->checkout = &copy->checkout;
	seed->base = copy->base;
	seed->changes = SEED_IGNORE_CHANGES;
	seed->start = copy->start;
	seed->start_is_work = copy->start_is_work;
	if (copy->hides_refs)
		hide_add(&seed->hiding.hide, ".git", &ignored);
}

void copy_use(const struct places *places, const struct copy *copy, struct task *task,
	      struct seed *seed)
{
	project_free(&task->project);
	project_at(places->state, copy->project, &task->project);
	str_replace(&task->repo, copy->repo);
	str_replace(&task->subfolder, copy->subfolder);
	str_replace(&task->base, copy->base);
	shares_free(&task->shares);
	shares_copy(&task->shares, &copy->shares, NULL);
	/* All that was sent is to show, whatever this machine's git ignores. */
	strv_free(&task->hide);
	strv_free(&task->unhide);
	strv_push(&task->unhide, "*");
	copy_use_checkout(copy, seed);
}

void copy_close(struct copy *copy)
{
	struct err ignored;

	if (copy->lock >= 0) {
		close_fd(&copy->lock);
		copies_sweep(copy->state_dir, &ignored);
	}
	shares_free(&copy->shares);
	checkout_free(&copy->checkout);
	free(copy->dir);
	free(copy->project);
	free(copy->repo);
	free(copy->subfolder);
	free(copy->base);
	free(copy->start);
	*copy = (struct copy)COPY_INIT;
}
