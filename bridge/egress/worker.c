#include "bridge/egress/worker.h"

#include <sys/socket.h>

#include "bridge/egress/link.h"
#include "bridge/egress/resolver.h"
#include "bridge/egress/stream.h"
#include "common/base/cleanup.h"

struct worker {
	struct streams streams;
	struct buf partial; /* as much of the next message as has come */
	int passed_fd;      /* what came with it */
	int result;
	struct err *err;
};

DEFINE_AUTO(struct event, event_free)

/* Reads no further than one message, so that a descriptor stays with its own. */
static size_t bytes_wanted(const struct buf *partial)
{
	struct cursor cur = cursor_over(partial->data, partial->len);
	struct err ignored;
	uint32_t type;
	uint32_t len;

	if (msg_parse_header(&cur, &type, &len, &ignored) <= 0)
		return MSG_HEADER_LEN - partial->len;
	return len - cur.left;
}

static ssize_t receive(struct worker *worker, int link)
{
	size_t len = bytes_wanted(&worker->partial);
	struct iovec room = { buf_reserve(&worker->partial, len), len };
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = { .space = { 0 } };
	struct msghdr header = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t n = recvmsg(link, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (n <= 0)
		return n;
	buf_commit(&worker->partial, n);
	if (header.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS) {
		close_fd(&worker->passed_fd);
		memcpy(&worker->passed_fd, CMSG_DATA(&control.header), sizeof(int));
	}
	return n;
}

static int obey(struct worker *worker, const struct msg *msg, struct err *err)
{
	struct streams *streams = &worker->streams;
	AUTO_FD int sock = take_fd(&worker->passed_fd);

	if (msg->type == EGRESS_POLICY) {
		policy_load(&streams->policy, msg);
		streams_recheck(streams);
		reports_done(&streams->reports);
		return 0;
	}
	if (msg->type != EGRESS_STREAM || !streams->policy.task)
		return err_set(err, "unexpected message of type %u on the link", msg->type);
	/* The kernel drops a descriptor that we have no room for, which ends only that stream. */
	if (sock >= 0)
		streams_add(streams, take_fd(&sock));
	return 0;
}

/* Returns 1 to go on, 0 once the link has closed, or -1. */
static int serve_link(struct worker *worker, int link, struct err *err)
{
	AUTO(msg_free) struct msg msg = { 0 };
	ssize_t n = receive(worker, link);
	struct cursor cur = cursor_over(worker->partial.data, worker->partial.len);
	int parsed;

	if (n == 0 || (n < 0 && errno == ECONNRESET))
		return 0;
	if (n < 0)
		return errno == EAGAIN ? 1 : err_sys(err, "cannot read the link");
	parsed = msg_parse(&cur, &msg, err);
	if (parsed <= 0)
		return parsed < 0 ? -1 : 1;
	buf_free(&worker->partial);
	return obey(worker, &msg, err) < 0 ? -1 : 1;
}

static void on_link(int link, short what, void *context)
{
	struct worker *worker = context;

	(void)what;
	worker->result = serve_link(worker, link, worker->err);
	if (worker->result <= 0)
		event_base_loopbreak(worker->streams.base);
}

static void worker_free(struct worker *worker)
{
	streams_end_all(&worker->streams);
	reports_close(&worker->streams.reports);
	policy_free(&worker->streams.policy);
	buf_free(&worker->partial);
	close_fd(&worker->passed_fd);
}

int egress_run(int link, size_t streams_max, struct err *err)
{
	/* Never freed: a resolver's thread may be at work until the process ends. */
	struct event_base *base = event_base_new();
	AUTO(worker_free)
	struct worker worker = {
		.streams = { .base = base, .max = streams_max },
		.passed_fd = -1,
		.err = err,
	};
	AUTO(event_free_ptr) struct event *readable = NULL;

	if (!base)
		return err_set(err, "cannot create an event loop");
	if (resolver_start(base, err) < 0 ||
	    reports_open(&worker.streams.reports, base, link, err) < 0)
		return -1;
	readable = event_new(base, link, EV_READ | EV_PERSIST, on_link, &worker);
	if (!readable || event_add(readable, NULL) < 0 || event_base_dispatch(base) < 0)
		return err_set(err, "the event loop failed");
	return worker.result;
}
