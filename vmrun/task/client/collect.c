#include "vmrun/task/client/collect.h"

#include <poll.h>
#include <sys/file.h>

#include "bridge/git/push.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/state/link/failure.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/link/watch.h"
#include "vmrun/state/work/ref_groups.h"
#include "vmrun/state/work/unjournaled.h"
#include "vmrun/task/client/inbox_run.h"

#define LOCK_FILE "collect.lock"
#define LOCK_PATIENCE_MS 3000
#define LOCK_TIMEOUT_MS (60 * 60 * 1000)
/* For an answer that waits for nothing there. */
#define ANSWER_TIMEOUT_MS 30000
/* For all of the work, on top of the save. A caller that wants one can do with older work. */
#define PATIENCE_MS (15 * 60 * 1000)
#define PATIENCE_AFTER_SAVE_MS 30000
#define EXCUSE_TIMEOUT_MS 1000
/* Enough to delete as many refs as a group can have, and make as many others. */
#define PUSHES_MAX (2 * (TASK_REPLACED_TIPS_MAX / PUSH_REFS_MAX + 1))

struct collection {
	const struct places *places;
	struct task *task;
	int link;
	struct msg theirs;
	struct ref_groups ours;
};

static void collection_free(struct collection *collection)
{
	close_fd(&collection->link);
	msg_free(&collection->theirs);
	ref_groups_free(&collection->ours);
}

int collect_lock(const struct task *task, struct err *err)
{
	AUTO_FREE char *path = task_path(task, LOCK_FILE);
	int lock = file_lock(path, LOCK_EX, LOCK_PATIENCE_MS, err);

	if (lock >= 0 || err->code != EWOULDBLOCK)
		return lock;
	say("waiting for another vmrun, which is fetching task %s", task->name);
	return file_lock(path, LOCK_EX, LOCK_TIMEOUT_MS, err);
}

static int ask(struct collection *collection, const struct collect_save *save, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_WORK };
	struct task *task = collection->task;
	int save_ms = save ? MAX(clock_left_ms(save->deadline), 1) : 0;

	if (save)
		msg_add_u64(&request, "save_ms", save_ms);
	watch_request(&request, save ? save_ms + PATIENCE_AFTER_SAVE_MS : PATIENCE_MS);
	collection->link = task_link_call(collection->places, task, &request, &collection->theirs,
					  ANSWER_TIMEOUT_MS, err);
	if (!msg_get(&collection->theirs, "missing"))
		return collection->link < 0 ? -1 : 0;
	err_format(err, COLLECT_LOST, "%s no longer has task %s", task->machine, task->name);
	return -1;
}

static int await_digest(struct collection *collection, struct collect_save *save, struct err *err)
{
	struct task *task = collection->task;
	struct msg *theirs = &collection->theirs;

	if (save && task_is_live(task))
		save->await(collection->link, task->name, save->deadline, err);
	if (link_receive(collection->link, task->machine, theirs, ANSWER_TIMEOUT_MS, err) < 0 ||
	    link_expect_done(theirs, task->machine, err) < 0)
		return -1;
	task_link_note(collection->places, task, theirs);
	if (save && msg_get(theirs, "save_error")) {
		save->failed = true;
		err_format(&save->err, msg_get_u64(theirs, "still_saving", 0) ? ETIMEDOUT : 0, "%s",
			   msg_get(theirs, "save_error"));
	}
	return 0;
}

/* An inbox lists only some of these to each kind of push, but none need travel again. */
static int ask_for_push(const struct collection *collection, enum ref_group group, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_PUSH };

	msg_add_u64(&request, "group", group);
	for (enum ref_group other = 0; other < REF_GROUP_COUNT; other++)
		for (size_t i = 0; other != group && i < collection->ours.refs[other].len; i++)
			msg_add(&request, "have", collection->ours.refs[other].items[i].oid);
	return channel_send(collection->link, &request, err);
}

/* The refusal may be either the cause or the result. */
static int explain_hang_up(const char *machine, const struct err *refusal, struct err *err)
{
	AUTO_FREE char *why = refusal ? xasprintf("the connection was lost (%.*s)",
						  (int)strcspn(refusal->text, "\n"), refusal->text)
				      : xstrdup("the connection was lost");

	return failure_unreachable(machine, why, err);
}

/* refusal is why the inbox took nothing, if it has said. */
static int explain_no_push(const struct collection *collection, const struct err *refusal,
			   struct err *err)
{
	struct pollfd link = { .fd = collection->link, .events = POLLRDHUP };
	const char *machine = collection->task->machine;
	AUTO(msg_free) struct msg excuse = { 0 };

	if (!refusal && channel_recv(link.fd, &excuse, EXCUSE_TIMEOUT_MS, err) == 0 &&
	    excuse.type == MSG_FAILED)
		return link_expect_done(&excuse, machine, err);
	if (poll(&link, 1, 0) > 0)
		return explain_hang_up(machine, refusal, err);
	if (!refusal)
		return err_set(err, "%s does not send the work that it has announced", machine);
	*err = *refusal;
	return err_wrap(err, "what %s sent is refused", machine);
}

static int take_push(struct collection *collection, enum ref_group group, struct err *err)
{
	AUTO_FREE char *before = xstrdup(collection->ours.digest);
	const struct task *task = collection->task;
	struct err refusal;
	bool refused;

	if (group == REF_GROUP_SAVES && unjournaled_keep(task, err) < 0)
		return -1;
	refused = ask_for_push(collection, group, &refusal) < 0 ||
		  inbox_run(collection->places, task, ref_group_service(group), collection->link,
			    &refusal) < 0;
	if (ref_groups_read(task, &collection->ours, err) < 0)
		return -1;
	if (ref_groups_match(&collection->ours, group, before))
		return explain_no_push(collection, refused ? &refusal : NULL, err);
	return 0;
}

static int take_group(struct collection *collection, enum ref_group group, struct err *err)
{
	const char *digest = msg_get(&collection->theirs, "digest") ?: "";

	for (int pushes = 0; !ref_groups_match(&collection->ours, group, digest); pushes++) {
		if (pushes == PUSHES_MAX)
			return err_set(err, "the refs on %s still differ after %d pushes",
				       collection->task->machine, PUSHES_MAX);
		if (take_push(collection, group, err) < 0)
			return -1;
	}
	return 0;
}

/* Whether the task was discarded, or gave way to another, before we had the lock. */
static bool has_left(const struct places *places, const struct task *task)
{
	AUTO(task_free) struct task now = { 0 };
	struct err ignored;

	return task_read(places->state, task->name, &now, &ignored) < 0 || !task_is_away(&now) ||
	       now.created_s != task->created_s;
}

int collect_work(const struct places *places, struct task *task, struct collect_save *save,
		 struct err *err)
{
	AUTO(collection_free)
	struct collection collection = { .places = places, .task = task, .link = -1 };
	AUTO_FD int lock = -1;

	if (!task_is_away(task))
		return 0;
	/* Before the request, or an older listing could undo what another vmrun has brought. */
	lock = collect_lock(task, err);
	if (lock < 0 || has_left(places, task))
		return lock < 0 ? -1 : 0;
	if (ask(&collection, save, err) < 0 || await_digest(&collection, save, err) < 0)
		return -1;
	if (!task->launched || !msg_get(&collection.theirs, "digest"))
		return 0;
	if (ref_groups_read(task, &collection.ours, err) < 0)
		return -1;
	for (enum ref_group group = 0; group < REF_GROUP_COUNT; group++)
		if (take_group(&collection, group, err) < 0)
			return -1;
	return 0;
}
