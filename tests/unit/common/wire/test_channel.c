#include <fcntl.h>

#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "tests/unit/support/test.h"

#define PATIENCE_MS 60000

struct pair {
	int near, far;
};

static struct pair pair_open(void)
{
	struct pair pair;

	assert_ok(channel_pair(&pair.near, &pair.far, &test_err));
	return pair;
}

static void pair_close(struct pair *pair)
{
	close_fd(&pair->near);
	close_fd(&pair->far);
}

static void a_descriptor_stays_with_its_message(void **state)
{
	AUTO(pair_close) struct pair pair = pair_open();
	AUTO(pair_close) struct pair passed = pair_open();
	AUTO(msg_free) struct msg msg = { .type = MSG_FIRST_FREE };
	AUTO_FD int fd = -1;

	(void)state;
	assert_ok(channel_send(pair.near, &msg, &test_err));
	assert_ok(channel_send_fd(pair.near, &msg, passed.far, &test_err));
	assert_ok(channel_recv_fd(pair.far, &msg, &fd, 0, &test_err));
	assert_int_equal(fd, -1);
	assert_ok(channel_recv_fd(pair.far, &msg, &fd, 0, &test_err));
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	assert_ok(channel_send(fd, &msg, &test_err));
	assert_ok(channel_recv(passed.near, &msg, 0, &test_err));
}

static void reads_nothing_beyond_a_message(void **state)
{
	AUTO(pair_close) struct pair pair = pair_open();
	AUTO(msg_free) struct msg msg = { .type = MSG_DONE };
	AUTO(buf_free) struct buf rest = { 0 };

	(void)state;
	assert_ok(channel_send(pair.far, &msg, &test_err));
	assert_ok(fd_write_all(pair.far, "raw", 3));
	assert_ok(channel_call(pair.near, &msg, NULL, 0, &test_err));
	assert_int_equal(fd_read_some(pair.near, &rest, 99), 3);
}

static void carries_the_largest_message(void **state)
{
	AUTO(pair_close) struct pair pair = pair_open();
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO(msg_free) struct msg got = { 0 };
	pid_t sender;

	(void)state;
	buf_printf(&msg.body, "%*s", MSG_BODY_MAX, "end");
	sender = fork();
	if (sender == 0)
		_exit(channel_send(pair.far, &msg, &test_err) < 0);
	assert_ok(channel_recv(pair.near, &got, PATIENCE_MS, &test_err));
	assert_int_equal(spawn_wait(sender, &test_err), 0);
	assert_true(strcmp(buf_str(&got.body), buf_str(&msg.body)) == 0);
	buf_puts(&msg.body, "!");
	assert_fails(channel_send(pair.far, &msg, &test_err), "exceeds the limit");
}

static void tells_silence_from_a_hang_up(void **state)
{
	AUTO(pair_close) struct pair pair = pair_open();
	AUTO(msg_free) struct msg msg = { 0 };

	(void)state;
	assert_fails(channel_recv(pair.near, &msg, 1, &test_err), "no answer came");
	assert_int_equal(test_err.code, ETIMEDOUT);
	assert_ok(fd_write_all(pair.far, "\0\0", 2));
	close_fd(&pair.far);
	assert_fails(channel_recv(pair.near, &msg, PATIENCE_MS, &test_err), "was closed");
	assert_int_equal(test_err.code, EPIPE);
	assert_fails(channel_send(pair.near, &msg, &test_err), "cannot send");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_descriptor_stays_with_its_message),
		cmocka_unit_test(reads_nothing_beyond_a_message),
		cmocka_unit_test(carries_the_largest_message),
		cmocka_unit_test(tells_silence_from_a_hang_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
