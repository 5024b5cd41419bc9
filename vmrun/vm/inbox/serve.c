#include "vmrun/vm/inbox/serve.h"

#include <sys/socket.h>

#include "bridge/git/protocol.h"
#include "bridge/git/ref_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "common/wire/channel.h"
#include "common/wire/pktline.h"
#include "vmrun/state/store/events.h"
#include "vmrun/vm/inbox/publish.h"
#include "vmrun/vm/inbox/worker.h"

#define REQUESTS_MAX 3 /* a proposal, a request to publish and a refusal */

struct session {
	const struct client *client;
	struct inbox inbox;
	struct worker worker;
	struct push proposed;
	bool decided; /* the push is logged, and no further request is taken */
};

static void session_free(struct session *session)
{
	worker_stop(&session->worker);
	inbox_remove(&session->inbox);
	push_free(&session->proposed);
}

static const char *or_null(const char *oid)
{
	return oid[0] ? oid : NULL;
}

/* Standard output is the task's event log. */
static void log_push(const char *service, const struct push *push)
{
	json_t *refs = json_array();

	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		json_t *ref =
			json_pack("{ss ss? ss?}", "name", str_after(update->ref, BRANCH_PREFIX),
				  "old", or_null(update->old_oid), "new", or_null(update->new_oid));

		json_array_append_new(refs, ref);
	}
	events_write(STDOUT_FILENO, service, json_pack("{so}", "refs", refs));
}

static void log_refusal(const char *service, const char *reason)
{
	AUTO_FREE char *name = xasprintf("%s-refused", service);
	AUTO(buf_free) struct buf shown = { 0 };

	/* The reason is any bytes. Its later lines are advice for the guest. */
	escape_append(&shown, reason, MIN(strcspn(reason, "\n"), ERR_TEXT_MAX), ESCAPE_LINE);
	events_write(STDOUT_FILENO, name, json_pack("{ss}", "reason", buf_str(&shown)));
}

static void record_refusal(struct session *session, const char *reason)
{
	if (!session->decided && session->client->service->check_branch)
		log_refusal(session->client->service->name, reason);
	session->decided = true;
}

static int check_nothing_dropped(const struct push *proposed, const struct push *passed,
				 struct err *err)
{
	for (size_t i = 0; i < proposed->len; i++)
		if (i == passed->len || !str_eq(proposed->items[i].ref, passed->items[i].ref))
			return err_set(err, "git rejected %s, and a push lands whole or not at all",
				       proposed->items[i].ref);
	if (passed->len == 0 || passed->len != proposed->len)
		return err_set(err, "the git worker asked to publish what it had not proposed");
	return 0;
}

static int handle_publish(struct session *session, const struct msg *request, struct err *err)
{
	AUTO(push_free) struct push push = { 0 };

	if (push_decode(request, &push, err) < 0 ||
	    check_nothing_dropped(&session->proposed, &push, err) < 0 ||
	    publish(session->client, &session->inbox, &push, err) < 0)
		return -1;
	log_push(session->client->service->name, &push);
	session->decided = true;
	return 0;
}

static int handle(struct session *session, const struct msg *request, struct err *err)
{
	const char *reason = msg_get(request, "reason");

	if (session->decided || !session->client->service->check_branch)
		return err_set(err, "this connection cannot change any more refs");
	switch (request->type) {
	case GIT_WORKER_PROPOSE:
		if (push_decode(request, &session->proposed, err) < 0)
			return -1;
		return publish_check(session->client, &session->proposed, err);
	case GIT_WORKER_PUBLISH:
		return handle_publish(session, request, err);
	case GIT_WORKER_REFUSE:
		record_refusal(session, reason ? reason : "the git worker gave no reason");
		return 0;
	default:
		return err_set(err, "the git worker sent the unknown request %u", request->type);
	}
}

/* The guest is told why, but not where the user keeps things. */
static void hide_path(struct err *err, const char *path)
{
	size_t len = strlen(path);
	char *at;

	while (len > 0 && (at = strstr(err->text, path)))
		memmove(at, at + len, strlen(at + len) + 1);
}

static int answer(struct session *session, const struct msg *request, struct err *err)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };
	struct err reason;

	if (handle(session, request, &reason) < 0) {
		record_refusal(session, reason.text);
		hide_path(&reason, session->client->project->dir);
		msg_set_failed(&reply, &reason);
	}
	return channel_send(session->worker.channel, &reply, err);
}

static int answer_requests(struct session *session, int idle_ms, struct err *err)
{
	AUTO(msg_free) struct msg request = { 0 };
	int status;

	for (size_t count = 0;; count++) {
		int found = worker_next(&session->worker, idle_ms, &request, err);

		if (found < 0)
			return -1;
		if (found == 0)
			break;
		if (count == REQUESTS_MAX)
			return err_set(err, "the git worker made too many requests");
		if (answer(session, &request, err) < 0)
			return -1;
	}
	status = worker_stop(&session->worker);
	/* A guest that hung up or sent garbage has pushed nothing, and must not fill the log. */
	if (session->proposed.len == 0 && !inbox_was_written(&session->inbox))
		session->decided = true;
	return status == 0 ? 0 : err_set(err, "the git worker ended with status %d", status);
}

/* Git shows this in place of the list of refs that it waits for. */
static void tell_guest_of_failure(int stream, const struct err *cause)
{
	AUTO_FREE char *text =
		xasprintf("ERR vmrun cannot open the task's repository: %s",
			  cause->code ? strerror(cause->code) : "see the task's log");
	AUTO(buf_free) struct buf packet = { 0 };

	pktline_append(&packet, text);
	send(stream, packet.data, packet.len, MSG_DONTWAIT | MSG_NOSIGNAL);
}

int serve(const struct client *client, const char *scratch_dir, int stream, int idle_ms,
	  struct err *err)
{
	AUTO(session_free) struct session session = { .client = client, .worker = WORKER_INIT };

	if (inbox_create(client, scratch_dir, &session.inbox, err) < 0 ||
	    worker_start(&session.worker, client, &session.inbox, stream, err) < 0) {
		record_refusal(&session, err->text);
		tell_guest_of_failure(stream, err);
		return -1;
	}
	if (answer_requests(&session, idle_ms, err) < 0) {
		record_refusal(&session, err->text);
		return -1;
	}
	/* git refused these by itself, without running a hook. Only the guest has the details. */
	if (session.proposed.len > 0)
		record_refusal(&session, "git rejected every ref: their history is incomplete");
	else if (inbox_was_written(&session.inbox))
		record_refusal(&session, "git rejected the pack: it is malformed");
	return 0;
}
