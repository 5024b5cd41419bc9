#include "vmrun/task/launch/rescue_tar.h"

#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/wire/guest.h"
#include "images/archive/tar_filter.h"
#include "images/store/extract.h"
#include "vmrun/state/link/bulk.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/link/watch.h"
#include "vmrun/state/store/backing.h"
#include "vmrun/vm/host/kvm.h"

/* Longer than the other machine waits for libguestfs. */
#define SILENCE_TIMEOUT_MS (10 * 60 * 1000)

static int from_disk(const struct places *places, const struct task *task, int out, struct err *err)
{
	AUTO_FREE char *scratch = task_path(task, VM_SCRATCH);
	AUTO_FREE char *disk = task_path(task, VM_DISK);
	AUTO(image_free) struct image image = { 0 };
	bool kvm = task->vm.kvm && kvm_check(err) == 0;
	struct err ignored;
	int result;

	if (image_open(places->data, task->vm.image, &image, err) < 0 ||
	    dir_remove(scratch, err) < 0 || dir_make(scratch, 0700, err) < 0)
		return -1;
	backing_list(task->dir, task->backing_files, &image.layers);
	result = extract_home(&image, disk, kvm, scratch, out, err);
	dir_remove(scratch, &ignored);
	return result;
}

struct download {
	const char *machine;
	int link;
	struct msg chunk;
};

static void download_free(struct download *download)
{
	close_fd(&download->link);
	msg_free(&download->chunk);
}

static ssize_t download_next(void *context, const void **data, struct err *err)
{
	struct download *download = context;
	ssize_t len = bulk_receive(download->link, download->machine, &download->chunk,
				   SILENCE_TIMEOUT_MS, err);

	*data = download->chunk.body.data;
	return len;
}

/* That machine has filtered the archive too, but we do not take its word. */
static int from_machine(const struct places *places, struct task *task, int out, struct err *err)
{
	AUTO(download_free) struct download download = { .machine = task->machine, .link = -1 };
	AUTO(msg_free) struct msg request = { .type = LINK_RESCUE_TAR };
	const struct tar_source source = { task->machine, GUEST_USER "/", download_next,
					   &download };

	msg_add(&request, "task", task->name);
	watch_request(&request, WATCH_ANY_PACE);
	download.link = link_open(places, task->machine, &request, err);
	/* On a cluster, it first waits for a job. */
	if (download.link < 0 ||
	    errand_await(download.link, task->machine, &download.chunk, err) < 0)
		return -1;
	task_link_note(places, task, &download.chunk);
	if (link_expect_done(&download.chunk, task->machine, err) < 0)
		return -1;
	return tar_filter_copy_from(&source, out, TAR_FILTER_MAX_BYTES, err);
}

int rescue_tar(const struct places *places, struct task *task, int out, struct err *err)
{
	return task_is_away(task) ? from_machine(places, task, out, err)
				  : from_disk(places, task, out, err);
}
