#include "vmrun/vm/terminal/replay.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"

/* How much may be skipped to reach the start of a line. */
#define LINE_SEARCH_MAX 4096
#define UTF8_TAIL_MAX 3

static bool next_message(struct cursor *in, uint32_t *type, struct cursor *body)
{
	struct err ignored;
	uint32_t len;

	return msg_parse_header(in, type, &len, &ignored) > 0 && cursor_bytes(in, len, body);
}

void replay_record(struct replay *replay, const struct msg *output)
{
	AUTO(msg_free) struct msg note = { .type = TERMINAL_NOTE };
	struct cursor kept, body;
	struct err ignored;
	uint32_t type;

	msg_encode(&replay->messages, output->type, output->body.data, output->body.len);
	if (replay->messages.len <= REPLAY_MAX)
		return;
	kept = cursor_over(replay->messages.data, replay->messages.len);
	while (kept.left > REPLAY_MAX / 2 && next_message(&kept, &type, &body))
		if (replay->terminal)
			buf_append(&note.body, body.at, body.left);
	/* A failure shows at the next replay_play(). */
	if (replay->terminal)
		interpreter_ask(&replay->interpreter, &note, NULL, &ignored);
	buf_consume(&replay->messages, replay->messages.len - kept.left);
	replay->dropped = true;
}

/* How many bytes to skip: the rest of a line, or else of a character, whose start was dropped. */
static size_t partial_line_length(const struct replay *replay)
{
	struct cursor in = cursor_over(replay->messages.data, replay->messages.len);
	struct cursor body;
	size_t seen = 0, tail = 0;
	uint32_t type;
	char byte;

	while (replay->dropped && seen < LINE_SEARCH_MAX && next_message(&in, &type, &body)) {
		while (seen < LINE_SEARCH_MAX && cursor_copy(&body, &byte, 1)) {
			if (tail == seen && tail < UTF8_TAIL_MAX && (byte & 0xc0) == 0x80)
				tail++;
			seen++;
			if (byte == '\n')
				return seen;
		}
	}
	return tail;
}

static void play_pipes(const struct replay *replay, struct buf *out)
{
	struct cursor in = cursor_over(replay->messages.data, replay->messages.len);
	size_t skip = partial_line_length(replay);
	struct cursor body, skipped = { 0 };
	uint32_t type;

	while (next_message(&in, &type, &body)) {
		cursor_bytes(&body, MIN(skip, body.left), &skipped);
		skip -= skipped.left;
		if (body.left > 0)
			msg_encode(out, type, body.at, body.left);
	}
}

static int play_terminal(struct replay *replay, struct buf *out, struct err *err)
{
	struct cursor in = cursor_over(replay->messages.data, replay->messages.len);
	AUTO(msg_free) struct msg request = { .type = TERMINAL_REPLAY };
	AUTO(buf_free) struct buf text = { 0 };
	size_t skip = partial_line_length(replay);
	struct cursor body;
	uint32_t type;

	buf_append(&request.body, &skip, sizeof(skip));
	while (next_message(&in, &type, &body))
		buf_append(&request.body, body.at, body.left);
	if (interpreter_ask(&replay->interpreter, &request, &text, err) < 0)
		return -1;
	for (size_t at = 0; at < text.len; at += SESSION_CHUNK_MAX)
		msg_encode(out, SESSION_STDOUT, text.data + at,
			   MIN(text.len - at, SESSION_CHUNK_MAX));
	return 0;
}

int replay_play(struct replay *replay, struct buf *out, struct err *err)
{
	if (replay->terminal)
		return play_terminal(replay, out, err);
	play_pipes(replay, out);
	return 0;
}

void replay_free(struct replay *replay)
{
	buf_free(&replay->messages);
	interpreter_stop(&replay->interpreter);
}
