/*
 * The wire format. The input is a byte that says how the stream is cut up, then the stream.
 * Both readers must find the same messages, and what a guest says must be safe to show.
 */
#include <sys/socket.h>

#include "common/text/escape.h"
#include "common/wire/channel.h"
#include "tests/fuzz/fuzz.h"

static void check_fields(const struct msg *msg)
{
	AUTO(strv_free) struct strv values = { 0 };
	AUTO(strv_free) struct strv copies = { 0 };
	AUTO(msg_free) struct msg copy = { 0 };
	uint64_t number = msg_get_u64(msg, "status", 0);
	const char *first = msg_get(msg, "error");

	msg_get_list(msg, "error", &values);
	require(first ? values.len > 0 && str_eq(values.items[0], first) : values.len == 0);

	msg_add_list(&copy, "error", strv_array(&values));
	msg_add_u64(&copy, "status", number);
	msg_get_list(&copy, "error", &copies);
	require(copies.len == values.len && msg_get_u64(&copy, "status", ~number) == number);
}

static void check_failure(const struct msg *msg)
{
	AUTO(msg_free) struct msg passed_on = { 0 };
	struct err err;

	if (msg_expect(msg, MSG_DONE, &err) == 0)
		return;
	msg_set_failed(&passed_on, &err);
	require(str_eq(msg_get(&passed_on, "error"), err.text));

	AUTO_FREE char *line = escape_dup(err.text, ESCAPE_LINE);
	AUTO_FREE char *block = escape_dup(err.text, ESCAPE_BLOCK);

	require(fuzz_is_printable(line, "") && fuzz_is_printable(block, "\n\t"));
}

/* As an event loop does. Appends each message to out, encoded again. */
static void parse_in_pieces(struct cursor stream, size_t piece_len, struct buf *out)
{
	AUTO(buf_free) struct buf pending = { 0 };
	AUTO(msg_free) struct msg msg = { 0 };
	struct err err;
	int found = 0;

	while (stream.left > 0 && found == 0) {
		struct cursor piece = fuzz_bytes(&stream, piece_len);
		struct cursor in;

		buf_append(&pending, piece.at, piece.left);
		in = cursor_over(pending.data, pending.len);
		while ((found = msg_parse(&in, &msg, &err)) > 0) {
			check_fields(&msg);
			check_failure(&msg);
			msg_encode(out, msg.type, msg.body.data, msg.body.len);
		}
		buf_consume(&pending, pending.len - in.left);
	}
}

static void receive_from_socket(struct cursor stream, struct buf *out)
{
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO_FD int host = -1;
	AUTO_FD int guest = -1;
	struct err err;

	require(channel_pair(&host, &guest, &err) == 0);
	require(send(guest, stream.at, stream.left, MSG_DONTWAIT) == (ssize_t)stream.left);
	close_fd(&guest);
	while (channel_recv(host, &msg, 0, &err) == 0)
		msg_encode(out, msg.type, msg.body.data, msg.body.len);
	require(err.code != ETIMEDOUT);
}

void fuzz_one(struct cursor input)
{
	AUTO(buf_free) struct buf parsed = { 0 };
	AUTO(buf_free) struct buf received = { 0 };
	size_t piece_len = 1 + fuzz_u8(&input);

	parse_in_pieces(input, piece_len, &parsed);
	require(parsed.len <= input.left && memcmp(buf_str(&parsed), input.at, parsed.len) == 0);
	receive_from_socket(input, &received);
	require(fuzz_same(&parsed, &received));
}

void fuzz_make_seeds(void)
{
	AUTO(buf_free) struct buf seed = { 0 };
	AUTO(msg_free) struct msg msg = { 0 };

	msg_add_u64(&msg, "status", UINT64_MAX);
	msg_add(&msg, "error", "tab\t \033[1m é \u200b 👩\u200d💻 ❤\ufe0f ب\u200cب \xff\n");
	buf_puts(&seed, "\x07");
	msg_encode(&seed, MSG_DONE, "", 0);
	msg_encode(&seed, MSG_FAILED, msg.body.data, msg.body.len);
	msg_encode(&seed, MSG_FIRST_FREE, "raw", 3);
	fuzz_seed(seed.data, seed.len);
}
