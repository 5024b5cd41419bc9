#include "vmrun/task/layers/step.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"

#define TAIL_BYTES_MAX (16 * KIB)
#define LINE_BYTES_MAX 500
#define START_TIMEOUT_MS (60 * 1000)
/* For the rest of a message that has begun to arrive. */
#define MESSAGE_TIMEOUT_MS (60 * 1000)

struct feed {
	const struct buf *input;
	size_t sent;
	size_t taken;
	bool ended;
};

int step_begin(struct step_run *run, const char *label, struct err *err)
{
	uint64_t ms;

	if (units_parse_duration(getenv(STEP_TIMEOUT_ENV) ?: STEP_TIMEOUT_DEFAULT, &ms, err) < 0)
		return err_wrap(err, STEP_TIMEOUT_ENV);
	if (ms == 0 || ms > STEP_TIMEOUT_MAX_MS)
		return err_set(err, STEP_TIMEOUT_ENV " must be more than 0, and at most %s",
			       units_duration(STEP_TIMEOUT_MAX_MS).text);
	run->timeout_ms = (int)ms;
	run->label = escape_dup(label, ESCAPE_LINE);
	progress_step(&run->progress, run->label);
	return 0;
}

/*
 * Sends as much as the input window allows. The guest always reads that much, so this cannot
 * deadlock with its output.
 */
static int send_input(int stream, struct feed *feed, struct err *err)
{
	while (!feed->ended &&
	       feed->sent - feed->taken + SESSION_CHUNK_MAX <= SESSION_INPUT_WINDOW) {
		size_t len = MIN(feed->input->len - feed->sent, (size_t)SESSION_CHUNK_MAX);
		AUTO(msg_free) struct msg msg = { .type = len ? SESSION_INPUT : SESSION_INPUT_END };

		buf_append(&msg.body, buf_str(feed->input) + feed->sent, len);
		feed->sent += len;
		feed->ended = len == 0;
		if (channel_send(stream, &msg, err) == 0)
			continue;
		/* A command may end without its input, and then its status is still to be read. */
		feed->ended = true;
		return err->code == EPIPE || err->code == ECONNRESET ? 0 : -1;
	}
	return 0;
}

static int receive(struct step_run *run, int stream, int64_t deadline, struct msg *msg,
		   struct err *err)
{
	while (clock_left_ms(deadline) > 0) {
		if (clock_wait_fd(stream, POLLIN, clock_deadline(PROGRESS_TICK_MS)) == 0)
			return channel_recv(stream, msg, MESSAGE_TIMEOUT_MS, err);
		if (errno != ETIMEDOUT)
			return err_sys(err, "cannot wait for the guest");
		progress_tick(&run->progress);
	}
	err_set(err, "it took more than %s", units_duration(run->timeout_ms).text);
	return err_hint(err, "Split the step, or set " STEP_TIMEOUT_ENV ".");
}

static void keep_output(struct step_run *run, const struct buf *output)
{
	buf_append(&run->tail, buf_str(output), output->len);
	if (run->tail.len > TAIL_BYTES_MAX)
		buf_consume(&run->tail, run->tail.len - TAIL_BYTES_MAX);
	progress_note_output(&run->progress, run->tail.data, run->tail.len);
	progress_tick(&run->progress);
}

static int follow(struct step_run *run, int stream, const struct buf *input, struct err *err)
{
	int64_t deadline = clock_deadline(run->timeout_ms);
	AUTO(msg_free) struct msg msg = { 0 };
	struct feed feed = { .input = input };
	size_t output_max = run->output_max ?: MSG_BODY_MAX;
	uint64_t status;

	do {
		if (send_input(stream, &feed, err) < 0 ||
		    receive(run, stream, deadline, &msg, err) < 0)
			return -1;
		if (msg.type == SESSION_STDOUT && run->output)
			buf_append(run->output, buf_str(&msg.body), msg.body.len);
		else if (msg.type == SESSION_STDOUT || msg.type == SESSION_STDERR)
			keep_output(run, &msg.body);
		else if (msg.type == SESSION_INPUT_TAKEN)
			feed.taken += MIN(msg_get_u64(&msg, "len", 0), feed.sent - feed.taken);
		if (run->output && run->output->len > output_max)
			return err_set(err, "it printed more than %s", units_size(output_max).text);
	} while (msg.type != SESSION_EXIT);
	status = msg_get_u64(&msg, "status", UINT8_MAX);
	return status == 0 ? 0 : err_set(err, "it failed with status %" PRIu64, status);
}

int step_run(struct step_run *run, int stream, const struct step *step, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_RUN };

	msg_add_list(&request, "arg", strv_array(&step->argv));
	if (!step->in_clone) {
		msg_add_u64(&request, "root", 1);
		msg_add(&request, "dir", "/");
	}
	if (channel_call(stream, &request, NULL, START_TIMEOUT_MS, err) < 0)
		return -1;
	return follow(run, stream, &step->input, err);
}

void step_quote_output(const struct step_run *run, struct strv *lines)
{
	AUTO(strv_free) struct strv all = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < run->tail.len; i++) {
		const char *byte = &run->tail.data[i];

		if (*byte == '\0')
			buf_puts(&text, "\\x00");
		else
			buf_append(&text, *byte == '\r' ? "\n" : byte, 1);
	}
	strv_split(&all, buf_str(&text), text.len, '\n');
	for (size_t i = all.len - MIN(all.len, (size_t)STEP_TAIL_LINES); i < all.len; i++)
		strv_push_owned(lines, xasprintf("| %.*s", LINE_BYTES_MAX, all.items[i]));
}

void step_show_output(struct step_run *run)
{
	AUTO(strv_free) struct strv lines = { 0 };

	progress_end(&run->progress);
	step_quote_output(run, &lines);
	for (size_t i = 0; i < lines.len; i++)
		say("%s", lines.items[i]);
}

void step_end(struct step_run *run)
{
	progress_end(&run->progress);
	free(take_ptr(&run->label));
	buf_free(&run->tail);
}
