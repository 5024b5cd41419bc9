/* Plays the host to a session, over a socket pair. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "images/guest/command/session.h"
#include "tests/unit/images/guest/account.h"
#include "tests/unit/support/test.h"

#define PATIENCE_MS 60000

struct host {
	int sock;
	pid_t server;
	struct buf out, errors;
	size_t taken;
	int status; /* -1 until the command ends */
};

static struct host start(const char *home, bool terminal, const char *const *argv)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_RUN };
	const struct user user = account_current(home);
	struct host host = { .status = -1 };
	AUTO_FD int theirs = -1;

	msg_add_list(&request, "arg", argv);
	msg_add_list(&request, "env", ARGV("GREETING=a b", "LANG=C", "TERM=no-such-terminal"));
	if (terminal) {
		msg_add_u64(&request, "rows", 24);
		msg_add_u64(&request, "cols", 80);
	}
	assert_ok(channel_pair(&host.sock, &theirs, &test_err));
	host.server = fork();
	if (host.server == 0) {
		close(host.sock);
		_exit(session_serve(theirs, &request, &user, "repo", &test_err) < 0);
	}
	assert_ok(channel_recv(host.sock, &request, PATIENCE_MS, &test_err));
	assert_ok(msg_expect(&request, MSG_DONE, &test_err));
	return host;
}

static struct host start_script(const char *home, bool terminal, const char *script)
{
	return start(home, terminal, ARGV("sh", "-c", script));
}

static void hang_up(struct host *host)
{
	close_fd(&host->sock);
	buf_free(&host->out);
	buf_free(&host->errors);
	assert_int_equal(spawn_wait(host->server, &test_err), 0);
}

static void send_bytes(const struct host *host, uint32_t type, const void *body, size_t len)
{
	const struct msg msg = { .type = type, .body = { .data = (char *)body, .len = len } };

	assert_ok(channel_send(host->sock, &msg, &test_err));
}

static void send_number(const struct host *host, uint32_t type, const char *key, uint64_t value)
{
	AUTO(msg_free) struct msg msg = { .type = type };

	msg_add_u64(&msg, key, value);
	assert_ok(channel_send(host->sock, &msg, &test_err));
}

static void take_message(struct host *host)
{
	AUTO(msg_free) struct msg msg = { 0 };

	assert_ok(channel_recv(host->sock, &msg, PATIENCE_MS, &test_err));
	assert_true(msg.body.len <= SESSION_CHUNK_MAX);
	if (msg.type == SESSION_STDOUT)
		buf_append(&host->out, msg.body.data, msg.body.len);
	else if (msg.type == SESSION_STDERR)
		buf_append(&host->errors, msg.body.data, msg.body.len);
	else if (msg.type == SESSION_INPUT_TAKEN)
		host->taken += msg_get_u64(&msg, "len", 0);
	else if (msg.type == SESSION_EXIT)
		host->status = (int)msg_get_u64(&msg, "status", 999);
	else
		fail_msg("a message of type %u", msg.type);
}

static void await_output(struct host *host, const char *text)
{
	while (!strstr(buf_str(&host->out), text))
		take_message(host);
}

static int await_exit(struct host *host)
{
	while (host->status < 0)
		take_message(host);
	return host->status;
}

/* Sends all of data, within the window. */
static void feed(struct host *host, const struct buf *data)
{
	for (size_t sent = 0; sent < data->len;) {
		size_t len = MIN(data->len - sent, SESSION_CHUNK_MAX);

		while (sent + len - host->taken > SESSION_INPUT_WINDOW)
			take_message(host);
		send_bytes(host, SESSION_INPUT, data->data + sent, len);
		sent += len;
	}
}

static struct buf noise(size_t len)
{
	struct buf data = { 0 };
	char *bytes = buf_reserve(&data, len);
	uint64_t seed = 1;

	for (size_t i = 0; i < len; i++)
		bytes[i] = (char)test_random(&seed, 256);
	buf_commit(&data, len);
	return data;
}

static void keeps_streams_and_status_apart(void **state)
{
	AUTO(hang_up)
	struct host host = start_script(*state, false, "echo a >/dev/stdout; echo b >&2; exit 7");

	assert_int_equal(await_exit(&host), 7);
	assert_string_equal(buf_str(&host.out), "a\n");
	assert_string_equal(buf_str(&host.errors), "b\n");
}

static void starts_in_the_repository_as_a_login(void **state)
{
	AUTO_FREE char *expected =
		xasprintf("%s/repo|%s|tester|C|a b|\n", (char *)*state, (char *)*state);
	struct host host;

	test_write("repo/file", "");
	setenv("LEAKED", "yes", 1);
	host = start_script(*state, false, "echo \"$PWD|$HOME|$USER|$LANG|$GREETING|$LEAKED\"");
	assert_int_equal(await_exit(&host), 0);
	assert_string_equal(buf_str(&host.out), expected);
	hang_up(&host);
}

static void copies_both_ways_at_once(void **state)
{
	AUTO(hang_up) struct host host = start(*state, false, ARGV("cat"));
	AUTO(buf_free) struct buf data = noise((8 << 20) + 1);

	feed(&host, &data);
	send_bytes(&host, SESSION_INPUT_END, NULL, 0);
	assert_int_equal(await_exit(&host), 0);
	assert_int_equal(host.taken, data.len);
	assert_int_equal(host.out.len, data.len);
	assert_true(memcmp(host.out.data, data.data, data.len) == 0);
}

static void signals_pass_unread_input(void **state)
{
	AUTO(hang_up) struct host host = start(*state, false, ARGV("sleep", "60"));
	AUTO(buf_free) struct buf data = noise(SESSION_INPUT_WINDOW);

	feed(&host, &data);
	send_number(&host, SESSION_SIGNAL, "signal", SIGTERM);
	assert_int_equal(await_exit(&host), 128 + SIGTERM);
	assert_int_equal(host.taken, data.len);
}

static void drops_input_that_nobody_can_read(void **state)
{
	AUTO(hang_up) struct host host = start_script(*state, false, "exec sleep 60 <&-");
	AUTO(buf_free) struct buf data = noise(4 * (size_t)SESSION_INPUT_WINDOW);

	feed(&host, &data);
	send_number(&host, SESSION_SIGNAL, "signal", SIGINT);
	assert_int_equal(await_exit(&host), 128 + SIGINT);
}

static void ends_though_a_child_keeps_writing(void **state)
{
	for (int terminal = 0; terminal <= 1; terminal++) {
		AUTO(hang_up)
		struct host host = start_script(*state, terminal, "yes & echo $! >pid; echo last");
		AUTO(buf_free) struct buf pid = { 0 };

		assert_int_equal(await_exit(&host), 0);
		assert_ok(file_read("pid", 100, &pid, &test_err));
		assert_ok(kill((pid_t)strtol(buf_str(&pid), NULL, 10), SIGKILL));
		assert_contains(buf_str(&host.out), "last");
	}
}

/* Once let go, it writes more than a pipe holds to each stream. */
#define LATE_JOB                                                                                   \
	"(read x <go; head -c 1M /dev/zero && head -c 1M /dev/zero >&2; echo $? >&3) 3>>result"

static void assert_late_job_succeeds(void)
{
	AUTO(buf_free) struct buf result = { 0 };
	int64_t deadline = clock_deadline(PATIENCE_MS);
	AUTO_FD int go = open("go", O_RDWR | O_CLOEXEC);

	assert_ok(fd_write_all(go, "\n", 1));
	while (result.len == 0 && clock_left_ms(deadline) > 0) {
		poll(NULL, 0, 10);
		file_read("result", 100, &result, &test_err);
	}
	assert_string_equal(buf_str(&result), "0\n");
	assert_ok(unlink("result"));
}

static void a_background_job_outlives_the_command(void **state)
{
	assert_ok(mkfifo("go", 0600));
	for (int terminal = 0; terminal <= 1; terminal++) {
		struct host host = start_script(*state, terminal, LATE_JOB " &");

		assert_int_equal(await_exit(&host), 0);
		hang_up(&host);
		assert_late_job_succeeds();
	}
}

static void a_job_that_ignores_sighup_outlives_the_host(void **state)
{
	struct host host;

	assert_ok(mkfifo("go", 0600));
	host = start_script(*state, false, "trap '' HUP; echo ready;" LATE_JOB);
	await_output(&host, "ready");
	hang_up(&host);
	assert_late_job_succeeds();
}

static void the_suspend_key_stops_nothing_for_good(void **state)
{
	AUTO(hang_up)
	struct host host = start_script(*state, true, "echo ready; read x; exit 5");

	await_output(&host, "ready");
	send_bytes(&host, SESSION_INPUT, "\032\n", 2);
	assert_int_equal(await_exit(&host), 5);
}

static void sends_all_output_before_the_status(void **state)
{
	for (int terminal = 0; terminal <= 1; terminal++) {
		AUTO(hang_up)
		struct host host = start_script(*state, terminal, "head -c 700000 /dev/zero");

		assert_int_equal(await_exit(&host), 0);
		assert_int_equal(host.out.len, 700000);
	}
}

static void closed_output_raises_sigpipe(void **state)
{
	AUTO(hang_up) struct host host = start(*state, false, ARGV("yes"));

	send_number(&host, SESSION_OUTPUT_CLOSED, "fd", STDOUT_FILENO);
	assert_int_equal(await_exit(&host), 128 + SIGPIPE);
}

static void reports_what_cannot_run(void **state)
{
	struct host host = start(*state, false, ARGV("no-such-\033command"));

	assert_int_equal(await_exit(&host), 127);
	assert_contains(buf_str(&host.errors), "cannot run no-such-\\x1bcommand");
	hang_up(&host);

	test_write("plain", "");
	host = start(*state, true, ARGV("./plain"));
	assert_int_equal(await_exit(&host), 126);
	assert_contains(buf_str(&host.out), "Permission denied");
	hang_up(&host);
}

static void terminal_has_a_size_and_an_interrupt_key(void **state)
{
	static const char size[] = "rows=50\0cols=132";
	AUTO(hang_up)
	struct host host =
		start_script(*state, true, "stty size </dev/tty; read x; stty size; exec sleep 60");

	await_output(&host, "24 80\r\n");
	send_bytes(&host, SESSION_INPUT_END, NULL, 0);
	send_bytes(&host, SESSION_REDRAW, NULL, 0);
	send_bytes(&host, SESSION_RESIZE, size, sizeof(size));
	send_bytes(&host, SESSION_INPUT, "\n", 1);
	await_output(&host, "50 132\r\n");
	send_bytes(&host, SESSION_INPUT, "\003", 1);
	assert_int_equal(await_exit(&host), 128 + SIGINT);
}

static void redraw_signals_and_restores_the_size(void **state)
{
	AUTO(hang_up)
	struct host host = start_script(*state, true,
					"trap 'stty size' WINCH; echo ready;"
					"while sleep 0.02; do :; done");

	await_output(&host, "ready");
	send_bytes(&host, SESSION_REDRAW, NULL, 0);
	await_output(&host, "24 80");
}

static void unknown_terminal_type_falls_back(void **state)
{
	AUTO(hang_up) struct host host = start_script(*state, true, "echo $TERM");

	await_output(&host, "xterm-256color");
}

static void known_terminal_type_is_kept(void **state)
{
	AUTO(hang_up) struct host host = { 0 };

	test_write(".terminfo/n/no-such-terminal", "");
	host = start_script(*state, true, "echo $TERM");
	await_output(&host, "no-such-terminal");
}

static void hanging_up_sends_sighup(void **state)
{
	assert_ok(mkfifo("heard", 0600));
	for (int terminal = 0; terminal <= 1; terminal++) {
		struct host host =
			start_script(*state, terminal,
				     "trap 'echo HUP >heard; exit' HUP; "
				     "exec 2>&-; echo ready; while :; do sleep 0.1; done");
		AUTO(buf_free) struct buf heard = { 0 };

		await_output(&host, "ready");
		hang_up(&host);
		assert_ok(file_read("heard", 100, &heard, &test_err));
		assert_string_equal(buf_str(&heard), "HUP\n");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(keeps_streams_and_status_apart),
		scratch_test(starts_in_the_repository_as_a_login),
		scratch_test(copies_both_ways_at_once),
		scratch_test(signals_pass_unread_input),
		scratch_test(drops_input_that_nobody_can_read),
		scratch_test(ends_though_a_child_keeps_writing),
		scratch_test(a_background_job_outlives_the_command),
		scratch_test(a_job_that_ignores_sighup_outlives_the_host),
		scratch_test(the_suspend_key_stops_nothing_for_good),
		scratch_test(sends_all_output_before_the_status),
		scratch_test(closed_output_raises_sigpipe),
		scratch_test(reports_what_cannot_run),
		scratch_test(terminal_has_a_size_and_an_interrupt_key),
		scratch_test(redraw_signals_and_restores_the_size),
		scratch_test(unknown_terminal_type_falls_back),
		scratch_test(known_terminal_type_is_kept),
		scratch_test(hanging_up_sends_sighup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
