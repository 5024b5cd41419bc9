/* The VM in which a layer is made. It has no task and no share, and ends as soon as we do. */
#pragma once

#include "vmrun/task/client/control.h"
#include "vmrun/task/layers/layer.h"

/* Of the VM that runs a recipe's step, whatever the task's size. */
#define BUILD_VM_STEP_MEMORY_BYTES (2 * GIB)

struct build_job {
	const struct image *parent;
	const struct strv *env;    /* in place of the parent's variables */
	const struct strv *allow;  /* rules, which need not be normalised */
	const char *allow_advice;  /* for an error: where a refused host is to be added */
	const char *optional_host; /* if set, one whose refusal is never the cause of a failure */
	uint64_t disk_bytes;
	uint64_t memory_bytes;

	/* Called once the guest has its network and variables. The disk is sealed afterwards. */
	int (*work)(struct control *control, void *context, struct err *err);
	void *context;
};

/*
 * Does the job, with the VM's folder inside dir. Returns the path of the overlay that the VM wrote,
 * which the caller frees, or NULL.
 */
char *build_vm_run(const struct build_options *options, const struct build_job *job,
		   const char *dir, struct err *err);

/* The same for the layer's step, on parent. */
char *build_vm_run_step(const struct build_options *options, const struct layer *layer,
			const struct image *parent, const char *dir, struct err *err);
