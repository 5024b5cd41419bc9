/* The program itself, in its sandbox, behind a stand-in for QEMU. */
#include "tests/unit/bridge/shares/client.h"

#include "bridge/shares/launch.h"
#include "common/os/spawn.h"
#include "tests/unit/support/frontend.h"

#define WORKER TEST_BUILD_DIR "/libexec/vmrun/" SHARES_PROGRAM
#define REQUEST_QUEUE 1

static struct spawn worker(const char *const *argv, int listener)
{
	return (struct spawn){
		.argv = argv,
		.fds = { SPAWN_NULL, SPAWN_NULL, STDERR_FILENO, [SHARES_LISTENER_FD] = listener },
		.fd_count = SHARES_LISTENER_FD + 1,
	};
}

/* Returns the reply's error, and leaves its body in client_reply. */
static int call(struct frontend *qemu, uint32_t opcode, uint64_t node, const void *body, size_t len)
{
	AUTO(buf_free) struct buf request = { 0 };
	struct frontend_buffer buffers[] = { { 0 }, { .len = 16 }, { .len = 3 }, { .len = 500 } };
	struct fuse_out_header header;

	client_encode(&request, opcode, node, body, len);
	buffers[0] = (struct frontend_buffer){ request.data, request.len };
	frontend_call(qemu, REQUEST_QUEUE, buffers, ARRAY_LEN(buffers), &client_reply);
	assert_true(client_reply.len >= sizeof(header));
	memcpy(&header, client_reply.data, sizeof(header));
	buf_consume(&client_reply, sizeof(header));
	return header.error;
}

static void serves_until_qemu_hangs_up(void **state)
{
	AUTO_FD int listener = frontend_listen("socket");
	struct spawn spawn = worker(ARGV(WORKER, "root"), listener);
	struct fuse_open_in open_in = { 0 };
	struct fuse_read_in read_in = { .size = 100 };
	struct frontend qemu;
	uint64_t file;
	pid_t pid;

	(void)state;
	test_write("root/file", "content");
	assert_ok(pid = spawn_start(&spawn, &test_err));
	frontend_open(&qemu, "socket", 2);
	assert_int_equal(call(&qemu, FUSE_LOOKUP, FUSE_ROOT_ID, "file", 5), 0);
	file = reply_as(fuse_entry_out)->nodeid;
	assert_int_equal(call(&qemu, FUSE_OPEN, file, &open_in, sizeof(open_in)), 0);
	assert_int_equal(call(&qemu, FUSE_READ, file, &read_in, sizeof(read_in)), 0);
	assert_string_equal(buf_str(&client_reply), "content");
	frontend_reset(&qemu);
	assert_int_equal(call(&qemu, FUSE_READ, file, &read_in, sizeof(read_in)), -ESTALE);
	frontend_close(&qemu);
	assert_int_equal(spawn_wait(pid, &test_err), 0);
	buf_free(&client_reply);
}

static void names_a_missing_root(void **state)
{
	AUTO_FD int listener = frontend_listen("socket");
	struct spawn spawn = worker(ARGV(WORKER, "missing"), listener);
	AUTO(capture_free) struct capture capture = { 0 };

	(void)state;
	assert_int_equal(spawn_capture(&spawn, &capture, &test_err), 1);
	assert_contains(buf_str(&capture.errors), "cannot bind missing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(serves_until_qemu_hangs_up),
		scratch_test(names_a_missing_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
