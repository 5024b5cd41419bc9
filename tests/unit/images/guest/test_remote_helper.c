/* Plays git to the helper. Its host is a script at the end of a socket pair. */
#include <fcntl.h>

#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "images/guest/clone/remote_helper.h"
#include "tests/unit/support/test.h"

#define STREAM_LEN (4 << 20)

static struct {
	const char *script;
	uint32_t port;
	pid_t pid;
} host;

static int dial(uint32_t port, struct err *err)
{
	struct spawn spawn = { .argv = ARGV("sh", "-c", host.script), .fd_count = 2 };
	AUTO_FD int theirs = -1;
	int ours;

	assert_ok(channel_pair(&ours, &theirs, err));
	spawn.fds[0] = spawn.fds[1] = theirs;
	host.port = port;
	host.pid = spawn_start(&spawn, err);
	return ours;
}

/* Sends commands, then stream_len spaces, and gathers the answer. */
static int converse(const char *commands, int stream_len, const char *script, struct buf *answer)
{
	AUTO_FREE char *said = xasprintf("%s%*s", commands, stream_len, "");
	AUTO_FD int from_git = -1;
	AUTO_FD int to_git = open("answer", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	int result;

	test_write("said", said);
	from_git = open("said", O_RDONLY | O_CLOEXEC);
	host.script = script;
	host.pid = 0;
	result = remote_helper_run(from_git, to_git, dial, &test_err);
	if (host.pid > 0)
		assert_int_equal(spawn_wait(host.pid, &test_err), 0);
	buf_free(answer);
	assert_ok(file_read("answer", 2 * (size_t)STREAM_LEN, answer, &test_err));
	return result;
}

static void copies_both_ways_and_half_closes(void **state)
{
	AUTO(buf_free) struct buf answer = { 0 };
	AUTO_FREE char *expected = xasprintf("connect\n\n\n%*sbye\n", STREAM_LEN, "");

	(void)state;
	assert_ok(converse("capabilities\nconnect git-upload-pack\n", STREAM_LEN, "cat; echo bye",
			   &answer));
	assert_int_equal(host.port, HOST_PORT_GIT_FETCH);
	assert_true(strcmp(buf_str(&answer), expected) == 0);
}

static void passes_on_an_early_refusal(void **state)
{
	AUTO(buf_free) struct buf answer = { 0 };

	(void)state;
	assert_ok(converse("connect git-receive-pack\n", STREAM_LEN, "echo no", &answer));
	assert_int_equal(host.port, HOST_PORT_GIT_PUSH);
	assert_string_equal(buf_str(&answer), "\nno\n");
}

static void refuses_anything_else(void **state)
{
	AUTO(buf_free) struct buf answer = { 0 };

	(void)state;
	assert_ok(converse("capabilities\n\n", 0, "", &answer));
	assert_fails(converse("connect git-upload-archive\n", 0, "", &answer),
		     "not git-upload-archive");
	assert_fails(converse("list\n", 0, "", &answer), "unknown command from git: list");
	assert_fails(converse("", 1000, "", &answer), "over 256 bytes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(copies_both_ways_and_half_closes),
		scratch_test(passes_on_an_early_refusal),
		scratch_test(refuses_anything_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
