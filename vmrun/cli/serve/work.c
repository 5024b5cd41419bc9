/* Hands a task's work to the client. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "vmrun/cli/serve/push_back.h"
#include "vmrun/cli/serve/serve.h"
#include "vmrun/task/client/save.h"

/* Between two pushes, the client may merge its packs. */
#define NEXT_PUSH_TIMEOUT_MS (60 * 60 * 1000)

static void save(const struct serving *serving, struct msg *refs)
{
	uint64_t wait_ms = msg_get_u64(&serving->request, "save_ms", 0);
	int64_t deadline = clock_deadline((int)MIN(wait_ms, GUEST_SAVE_TIMEOUT_MS));
	struct err err;

	if (wait_ms == 0 || saving_request(&serving->places, serving->task, deadline, &err) == 0)
		return;
	msg_add(refs, "save_error", err.text);
	msg_add_u64(refs, "still_saving", err.code == ETIMEDOUT);
}

static int push_as_asked(int sock, const struct task *task, const struct ref_groups *groups,
			 struct err *err)
{
	AUTO(msg_free) struct msg request = { 0 };

	while (channel_recv(sock, &request, NEXT_PUSH_TIMEOUT_MS, err) == 0) {
		uint64_t group = msg_get_u64(&request, "group", REF_GROUP_COUNT);
		AUTO(strv_free) struct strv have = { 0 };

		if (request.type != LINK_PUSH || group >= REF_GROUP_COUNT)
			return err_set(err, "the request is unknown");
		msg_get_list(&request, "have", &have);
		if (push_back(task, groups, group, &have, sock, err) < 0)
			return -1;
	}
	return 0;
}

static int offer_work(struct serving *serving, const struct task *task, struct err *err)
{
	AUTO(ref_groups_free) struct ref_groups groups = { 0 };
	AUTO(msg_free) struct msg refs = { .type = MSG_DONE };

	/* It has no work, and if it is queued, no project either. */
	if (!task->launched)
		return serve_answer(serving, &refs, err);
	save(serving, &refs);
	if (ref_groups_read(task, &groups, err) < 0)
		return -1;
	msg_add(&refs, "digest", groups.digest);
	if (serve_answer(serving, &refs, err) < 0)
		return -1;
	return push_as_asked(serving->fd, task, &groups, err);
}

int serve_work(struct serving *serving, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };

	if (task_read(serving->places.state, serving->task ?: "", &task, err) < 0 ||
	    serve_answer(serving, &answer, err) < 0)
		return -1;
	if (offer_work(serving, &task, err) == 0)
		return 0;
	msg_set_failed(&answer, err);
	return serve_answer(serving, &answer, err);
}
