/* Ends and removes a client's tasks. Whether their work is safe is for the client to judge. */
#include <fcntl.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/channel.h"
#include "vmrun/cli/serve/serve.h"
#include "vmrun/state/link/bulk.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/state/work/ref_groups.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/client/leave.h"
#include "vmrun/task/gc/gc.h"

/* How long to wait for a launch that is cleaning up, or a supervisor that is exiting. */
#define OWNER_TIMEOUT_MS 60000

int serve_kill(struct serving *serving, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (control_connect(&serving->places, serving->task ?: "", &control, err) < 0)
		return err->code == ESRCH || err->code == ENOENT ? 0 : -1;
	return control_kill(&control, err);
}

static int send_log(const struct task *task, const char *name, int sock, struct err *err)
{
	AUTO_FREE char *path = task_path(task, name);
	AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot open %s", path);
	return bulk_send(file, sock, err);
}

int serve_log_files(struct serving *serving, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	/* So that the logs are complete. */
	AUTO_FD int lock =
		task_own(serving->places.state, serving->task ?: "", OWNER_TIMEOUT_MS, &task, err);

	if (lock < 0 || serve_answer(serving, &answer, err) < 0)
		return -1;
	for (const char *const *name = LEAVE_FILES; *name; name++) {
		AUTO(msg_free) struct msg end = { .type = MSG_DONE };

		if (send_log(&task, *name, serving->fd, err) < 0)
			msg_set_failed(&end, err);
		if (channel_send(serving->fd, &end, err) < 0)
			return -1;
	}
	return 0;
}

/* The task may have been resumed or rescued since the client last asked. */
static int check_client_has_all(const struct task *task, const struct msg *request, struct err *err)
{
	AUTO(ref_groups_free) struct ref_groups groups = { 0 };
	const char *digest = msg_get(request, "digest");
	bool force = msg_get_u64(request, "force", 0);

	if (!task->launched || task->purging)
		return 0;
	if (digest && ref_groups_read(task, &groups, err) < 0)
		return -1;
	if ((digest && !str_eq(digest, groups.digest)) || msg_get(request, "unlaunched") ||
	    (task->unsaved && !force)) {
		err_set(err, "task %s has gained work meanwhile", task->name);
		return err_hint(err, "Discard it again.");
	}
	return force ? 0 : prompts_check_delivered(task, err);
}

int serve_forget(struct serving *serving, struct err *err)
{
	const char *state_dir = serving->places.state;
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int owner = task_own(state_dir, serving->task ?: "", OWNER_TIMEOUT_MS, &task, err);
	AUTO_FD int lock = -1;

	if (owner < 0)
		return err->code == ENOENT ? 0 : -1;
	if (check_client_has_all(&task, &serving->request, err) < 0)
		return -1;
	lock = removal_lock(state_dir, err);
	return lock < 0 ? -1 : removal_purge_unchecked(&task, err);
}

static void add_removed(void *answer, const char *kind, const char *name, uint64_t bytes)
{
	msg_add(answer, "kind", kind);
	msg_add(answer, "name", name);
	msg_add_u64(answer, "bytes", bytes);
}

int serve_gc(struct serving *serving, struct err *err)
{
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	const struct gc gc = {
		.places = &serving->places,
		.dry_run = msg_get_u64(&serving->request, "dry_run", 0),
		.is_for_client = true,
		.report = add_removed,
		.context = &answer,
	};
	struct errand errand = ERRAND_INIT;
	int failures = errand_begin(&errand, serving->fd, err) < 0 ? -1 : gc_run(&gc, err);

	errand_end(&errand);
	if (failures < 0)
		return -1;
	msg_add_u64(&answer, "failures", failures);
	return serve_answer(serving, &answer, err);
}
