/* vmrun-terminal: answers the requests of protocol.h. */
#include <unistd.h>

#include "bridge/terminal/filter.h"
#include "bridge/terminal/protocol.h"
#include "bridge/terminal/replay.h"
#include "common/base/cleanup.h"
#include "common/sandbox/sandbox.h"
#include "common/wire/channel.h"

/* CAN abandons a sequence. Some terminals end a string only at ST. */
#define ABANDON_SEQUENCE "\x18" VT_ST

struct worker {
	struct filter output, errors;

	/* The state after the bytes of TERMINAL_NOTE. */
	struct vt_parser parser;
	struct modes modes;
};

static void open_filters(struct worker *worker, const struct msg *request)
{
	worker->errors.allowlist.ascii_only = msg_get_u64(request, "ascii_only", 0);
	worker->output = worker->errors;
	/* All that a guest's terminal shows comes as standard output. */
	worker->output.allowlist.interactive = msg_get_u64(request, "interactive", 0);
}

static void undo(const struct worker *worker, bool end_line, struct buf *out)
{
	if (worker->parser.state != VT_IN_TEXT)
		buf_puts(out, ABANDON_SEQUENCE);
	modes_write_reset(&worker->modes, out);
	if (end_line && worker->modes.mid_line)
		buf_puts(out, "\r\n");
}

static void replay(const struct worker *worker, struct cursor recent, struct buf *out)
{
	struct vt_parser parser = worker->parser;
	struct modes modes = worker->modes;
	struct cursor unshown;
	size_t len;

	if (cursor_copy(&recent, &len, sizeof(len)) && cursor_bytes(&recent, len, &unshown)) {
		modes_feed(&modes, &parser, unshown.at, unshown.left);
		replay_write(parser, modes, recent, out);
	}
}

static void answer(struct worker *worker, const struct msg *request, struct buf *out)
{
	const struct buf *bytes = &request->body;

	switch (request->type) {
	case TERMINAL_OPEN:
		open_filters(worker, request);
		break;
	case TERMINAL_FILTER_STDOUT:
		filter_feed(&worker->output, bytes->data, bytes->len, out);
		break;
	case TERMINAL_FILTER_STDERR:
		filter_feed(&worker->errors, bytes->data, bytes->len, out);
		break;
	case TERMINAL_NOTE:
		modes_feed(&worker->modes, &worker->parser, bytes->data, bytes->len);
		break;
	case TERMINAL_UNDO:
		undo(worker, msg_get_u64(request, "end_line", 0), out);
		break;
	case TERMINAL_REPLAY:
		replay(worker, cursor_over(bytes->data, bytes->len), out);
		break;
	default:
		break;
	}
}

int main(void)
{
	AUTO(msg_free) struct msg request = { 0 };
	struct worker worker = { 0 };
	struct err refusal, err;
	bool confined = sandbox_enter(&(struct sandbox){ .role = &role_terminal }, &refusal) == 0;

	while (channel_recv(STDIN_FILENO, &request, NO_TIMEOUT, &err) == 0) {
		AUTO(msg_free) struct msg reply = { .type = MSG_DONE };

		if (confined)
			answer(&worker, &request, &reply.body);
		else
			msg_set_failed(&reply, &refusal);
		if (channel_send(STDIN_FILENO, &reply, &err) < 0)
			return 1;
	}
	return 0;
}
