#include "common/os/file.h"
#include "common/wire/channel.h"
#include "tests/unit/support/test.h"
#include "vmrun/vm/supervisor/peer.h"

struct rig {
	struct event_base *loop;
	struct peer *peer;
	int other_end;
	size_t messages;
	size_t free_after; /* that many messages */
	struct err closed;
};

static void on_message(void *context, const struct msg *msg)
{
	struct rig *rig = context;

	assert_int_equal(msg->type, rig->messages);
	if (++rig->messages == rig->free_after)
		peer_free(take_ptr(&rig->peer));
}

static void on_close(void *context, const struct err *why)
{
	struct rig *rig = context;

	rig->closed = *why;
	peer_free(take_ptr(&rig->peer));
}

/* Feeds bytes to a peer, hangs up, and runs the loop until the peer has been freed. */
static void feed(struct rig *rig, const struct buf *bytes)
{
	static const struct peer_ops ops = { on_message, on_close, NULL };
	int ours = -1;

	assert_ok(channel_pair(&ours, &rig->other_end, &test_err));
	rig->loop = event_base_new();
	rig->peer = peer_new(rig->loop, ours, &ops, rig);
	peer_send(rig->peer, &(struct msg){ .type = MSG_DONE });
	assert_ok(fd_write_all(rig->other_end, bytes->data, bytes->len));
	close_fd(&rig->other_end);
	event_base_dispatch(rig->loop);
	assert_null(rig->peer);
	event_base_free(rig->loop);
}

static struct buf three_messages(void)
{
	struct buf bytes = { 0 };

	for (uint32_t type = 0; type < 3; type++)
		msg_encode(&bytes, type, "body", 4);
	return bytes;
}

static void last_messages_arrive_though_sending_fails(void **state)
{
	AUTO(buf_free) struct buf bytes = three_messages();
	struct rig rig = { 0 };

	(void)state;
	feed(&rig, &bytes);
	assert_int_equal(rig.messages, 3);
	assert_int_equal(rig.closed.code, EPIPE);
}

static void a_callback_may_free_its_peer(void **state)
{
	AUTO(buf_free) struct buf bytes = three_messages();
	struct rig rig = { .free_after = 2 };

	(void)state;
	feed(&rig, &bytes);
	assert_int_equal(rig.messages, 2);
	assert_string_equal(rig.closed.text, "");
}

static void an_oversized_message_ends_the_connection(void **state)
{
	AUTO(buf_free) struct buf bytes = three_messages();
	struct rig rig = { 0 };

	(void)state;
	buf_puts(&bytes, "\xff\xff\xff\xfftype");
	feed(&rig, &bytes);
	assert_int_equal(rig.messages, 3);
	assert_contains(rig.closed.text, "exceeds the limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(last_messages_arrive_though_sending_fails),
		cmocka_unit_test(a_callback_may_free_its_peer),
		cmocka_unit_test(an_oversized_message_ends_the_connection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
