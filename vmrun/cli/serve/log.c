/* Sends one of a task's logs to the client, which filters it. */
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "vmrun/cli/report/log_source.h"
#include "vmrun/cli/serve/serve.h"

/* With no time limit: the client's output may be a pager. */
static int send_entry(int fd, uint32_t type, const struct buf *body, struct err *err)
{
	AUTO(buf_free) struct buf wire = { 0 };

	msg_encode(&wire, type, buf_str(body), body->len);
	return fd_write_all(fd, wire.data, wire.len) < 0 ? err_sys(err, "cannot send the log") : 0;
}

static int send_entries(int fd, struct log_source *source, struct err *err)
{
	const struct pollfd client_gone[2] = { { .fd = fd }, { .fd = -1 } };
	AUTO(msg_free) struct msg entry = { 0 };
	int found;

	while ((found = log_source_next(source, &entry, client_gone, err)) > 0) {
		if (source->missed && send_entry(fd, LINK_LOG_GAP, &(struct buf){ 0 }, err) < 0)
			return -1;
		source->missed = false;
		if (send_entry(fd, entry.type, &entry.body, err) < 0)
			return -1;
	}
	return found;
}

int serve_log(struct serving *serving, struct err *err)
{
	uint64_t format = msg_get_u64(&serving->request, "format", LOG_OF_OUTPUT);
	AUTO(task_free) struct task task = { 0 };
	AUTO(log_source_close) struct log_source source = LOG_SOURCE_INIT;
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	AUTO(msg_free) struct msg last = { .type = MSG_DONE };

	if (format > LOG_OF_BYTES)
		return err_set(err, "there is no such log");
	if (task_read(serving->places.state, serving->task ?: "", &task, err) < 0 ||
	    log_source_open(&source, &serving->places, &task, format,
			    msg_get_u64(&serving->request, "follow", 0), err) < 0 ||
	    serve_answer(serving, &answer, err) < 0)
		return -1;
	if (send_entries(serving->fd, &source, err) < 0)
		msg_set_failed(&last, err);
	msg_add_u64(&last, "complete", source.is_complete);
	return send_entry(serving->fd, last.type, &last.body, err);
}
