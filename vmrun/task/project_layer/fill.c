#include "vmrun/task/project_layer/fill.h"

#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/task/layers/build_vm.h"
#include "vmrun/task/layers/service_start.h"
#include "vmrun/task/project_layer/setup_commands.h"

#define FILES_TIMEOUT_MS (60 * 60 * 1000)
#define LOCK_TIMEOUT_MS 30000

struct filling {
	const struct fill *fill;
	struct seed seed;
	struct step_run run;
};

static void filling_free(struct filling *filling)
{
	seed_free(&filling->seed);
	step_end(&filling->run);
}

int fill_hold_project(const struct layer_order *order, struct err *err)
{
	const struct project *project = &order->task->project;
	AUTO_FREE char *path = xasprintf("%s/" PROJECT_LAYER_LOCK, project->dir);
	AUTO_FD int no_gc = task_block_creation(order->places->state, err);

	if (no_gc < 0 || project_create(project, order->checkout, err) < 0)
		return -1;
	return file_lock(path, LOCK_EX, LOCK_TIMEOUT_MS, err);
}

/* All of these requests have the fields of the clone's. */
static int ask_guest(struct control *control, struct seed *seed, enum guest_request type,
		     struct err *err)
{
	seed->request.type = type;
	return control_call_guest(control, &seed->request, NULL, FILES_TIMEOUT_MS, err);
}

static int run_setup(struct control *control, struct filling *filling, struct err *err)
{
	const struct fill *fill = filling->fill;

	if (ask_guest(control, &filling->seed, GUEST_BEFORE_SETUP, err) < 0 ||
	    service_start_all(control, &fill->parent->services, err) < 0 ||
	    setup_commands_run(control, fill->order->setup, &filling->run, err) < 0)
		return -1;
	msg_add_u64(&filling->seed.request, "after_setup", 1);
	return 0;
}

static int work_in_guest(struct control *control, void *context, struct err *err)
{
	struct filling *filling = context;
	struct seed *seed = &filling->seed;
	AUTO(msg_free) struct msg share = { .type = CONTROL_SHARE_BASE };
	AUTO_FREE char *base = task_base_dir(seed->project, seed->task);

	msg_add(&share, "dir", base);
	if (control_call(control, &share, NULL, err) < 0 ||
	    ask_guest(control, seed, GUEST_CLONE, err) < 0 ||
	    (filling->fill->runs_setup && run_setup(control, filling, err) < 0))
		return -1;
	return ask_guest(control, seed, GUEST_KEEP_CLONE, err);
}

/* Returns the path of the disk that the VM wrote, which the caller frees, or NULL. */
static char *run_vm(struct filling *filling, const char *dir, struct err *err)
{
	const struct fill *fill = filling->fill;
	const struct layer_order *order = fill->order;
	const struct build_options options = { .places = order->places,
					       .kvm = order->task->vm.kvm };
	const struct build_job job = {
		.parent = fill->parent,
		.env = &fill->parent->env,
		.allow = fill->runs_setup ? &order->setup->allow : &(struct strv){ 0 },
		.allow_advice =
			order->setup->environments.len > 0
				? "To let it through, add to the settings, or to their setup"
				: "For setup to get through, add to it",
		.disk_bytes = order->task->vm.disk_bytes,
		.memory_bytes = order->task->vm.memory_bytes,
		.work = work_in_guest,
		.context = filling,
	};
	AUTO_FREE char *label =
		xasprintf("checking out %.12s, for this task and later ones", fill->commit);
	char *disk = NULL;

	if (step_begin(&filling->run, label, err) == 0 && seed_layer(&filling->seed, err) == 0)
		disk = build_vm_run(&options, &job, dir, err);
	if (disk)
		return disk;
	step_show_output(&filling->run);
	if (strstr(buf_str(&filling->run.tail), strerror(ENOSPC)))
		err_add_line(err, "The disk has %s. Raise it with --disk.",
			     units_size(job.disk_bytes).text);
	return NULL;
}

static void describe(const struct filling *filling, struct manifest *manifest)
{
	const struct fill *fill = filling->fill;
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv heads = { 0 };

	*manifest = (struct manifest){
		.kind = IMAGE_LAYER,
		.name = xasprintf("project %s", basename(fill->order->checkout->top)),
		.parent = xstrdup(fill->parent->id),
		.disk_bytes = fill->order->task->vm.disk_bytes,
		.project = project_layer_owner(fill->order),
		.commit = xstrdup(fill->commit),
	};
	strv_extend(&manifest->env, strv_array(&fill->parent->env));
	msg_get_list(&filling->seed.request, "module", &paths);
	msg_get_list(&filling->seed.request, "module_head", &heads);
	for (size_t i = 0; i < paths.len; i++)
		strv_push_owned(&manifest->modules,
				xasprintf("%s %s", heads.items[i], paths.items[i]));
}

int fill_layer(const struct fill *fill, const struct stage *stage, const char *prefix,
	       struct image *out, struct err *err)
{
	const struct project *project = &fill->order->task->project;
	AUTO(filling_free)
	struct filling filling = {
		.fill = fill,
		.seed = { .project = project,
			  .checkout = fill->order->checkout,
			  .task = TASK_BASE_OF_LAYER,
			  .base = fill->commit },
	};
	AUTO(manifest_free) struct manifest manifest = { 0 };
	AUTO_FREE char *disk = NULL;
	AUTO_FD int hold = -1;
	struct err ignored;

	if (fill->parent->depth >= IMAGE_LAYERS_MAX)
		return err_set(err, "the image has %d layers already, which is the limit",
			       IMAGE_LAYERS_MAX);
	hold = fill_hold_project(fill->order, err);
	if (hold < 0)
		return -1;
	disk = run_vm(&filling, stage->dir, err);
	seed_forget_layer(project, &ignored);
	if (!disk)
		return -1;
	describe(&filling, &manifest);
	return stage_publish(stage, disk, prefix, &manifest, out, err);
}
