#include "tests/unit/bridge/egress/rig.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>

#include "common/os/spawn.h"
#include "common/wire/channel.h"

#define SOCKETS_MAX 700

#define FORMAT(text, fmt)                                                                          \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, fmt);                                                               \
		assert_true(vasprintf(&(text), fmt, args) >= 0);                                   \
		va_end(args);                                                                      \
	} while (0)

struct rig rig;

static int sockets[SOCKETS_MAX];
static size_t socket_count;
static struct buf received;

static int keep(int sock)
{
	assert_true(sock >= 0 && socket_count < SOCKETS_MAX);
	return sockets[socket_count++] = sock;
}

static void start_server(struct server *server)
{
	struct sockaddr_in name = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(name);

	server->listener = keep(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	assert_int_equal(bind(server->listener, (struct sockaddr *)&name, len), 0);
	assert_int_equal(listen(server->listener, SOCKETS_MAX), 0);
	assert_int_equal(getsockname(server->listener, (struct sockaddr *)&name, &len), 0);
	server->port = ntohs(name.sin_port);
	snprintf(server->at, sizeof(server->at), "127.0.0.1:%u", ntohs(name.sin_port));
}

static int limit_fds(void *context, struct err *err)
{
	struct rlimit limit = { .rlim_cur = 16, .rlim_max = *(int *)context };

	return setrlimit(RLIMIT_NOFILE, &limit) < 0 ? err_sys(err, "cannot set the limit") : 0;
}

static void start_worker(int fds_max)
{
	AUTO_FD int link = -1;
	struct spawn spawn = {
		.argv = ARGV(TEST_BUILD_DIR "/libexec/vmrun/" EGRESS_PROGRAM),
		.fds = { SPAWN_NULL, SPAWN_NULL, STDERR_FILENO },
		.fd_count = EGRESS_LINK_FD + 1,
		.prepare = limit_fds,
		.context = &fds_max,
	};

	assert_ok(channel_pair(&rig.link, &link, &test_err));
	spawn.fds[EGRESS_LINK_FD] = link;
	rig.pid = spawn_start(&spawn, &test_err);
	assert_ok(rig.pid);
	rig_policy("rule=+%s|rule=+%s", rig.a.at, rig.b.at);
}

static void stop_worker(void)
{
	close_fd(&rig.link);
	assert_int_equal(spawn_wait(rig.pid, &test_err), 0);
}

int rig_set_up(void **state)
{
	(void)state;
	start_server(&rig.a);
	start_server(&rig.b);
	start_worker(1024);
	return 0;
}

int rig_tear_down(void **state)
{
	(void)state;
	stop_worker();
	while (socket_count > 0)
		close(sockets[--socket_count]);
	msg_free(&rig.event);
	buf_free(&received);
	return 0;
}

void rig_restart(int fds_max)
{
	stop_worker();
	start_worker(fds_max);
}

void rig_policy(const char *fmt, ...)
{
	AUTO(msg_free) struct msg policy = { .type = EGRESS_POLICY };
	AUTO_FREE char *fields = NULL;

	FORMAT(fields, fmt);
	msg_add(&policy, "task", "fix");
	for (char *rest = fields; rest;) {
		const char *field = strsep(&rest, "|");

		buf_append(&policy.body, field, strlen(field) + 1);
	}
	assert_ok(channel_send(rig.link, &policy, &test_err));
	do
		assert_ok(channel_recv(rig.link, &rig.event, RIG_TIMEOUT_MS, &test_err));
	while (rig.event.type != MSG_DONE);
}

void rig_expect_event(uint32_t type)
{
	assert_ok(channel_recv(rig.link, &rig.event, RIG_TIMEOUT_MS, &test_err));
	assert_int_equal(rig.event.type, type);
}

int rig_guest(void)
{
	AUTO_FD int theirs = -1;
	int ours = -1;

	assert_ok(channel_pair(&ours, &theirs, &test_err));
	assert_ok(channel_send_fd(rig.link, &(struct msg){ .type = EGRESS_STREAM }, theirs,
				  &test_err));
	return keep(ours);
}

static void await(int sock)
{
	assert_int_equal(clock_wait_fd(sock, POLLIN, clock_deadline(RIG_TIMEOUT_MS)), 0);
}

int rig_accept(const struct server *server)
{
	await(server->listener);
	return keep(accept4(server->listener, NULL, NULL, SOCK_CLOEXEC));
}

bool rig_is_called(const struct server *server)
{
	return poll(&(struct pollfd){ .fd = server->listener, .events = POLLIN }, 1, 0) > 0;
}

int rig_tunnel(int *server)
{
	int guest = rig_guest();

	rig_send(guest, "CONNECT %s HTTP/1.1\r\n\r\n", rig.a.at);
	*server = rig_accept(&rig.a);
	rig_expect(guest, RIG_ESTABLISHED);
	return guest;
}

void rig_send(int sock, const char *fmt, ...)
{
	AUTO_FREE char *text = NULL;

	FORMAT(text, fmt);
	assert_int_equal(send(sock, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static const char *receive(int sock, size_t len)
{
	buf_truncate(&received, 0);
	while (received.len < len) {
		ssize_t n;

		await(sock);
		n = recv(sock, buf_reserve(&received, len - received.len), len - received.len, 0);
		buf_commit(&received, MAX(n, 0));
		if (n <= 0)
			break;
	}
	return buf_str(&received);
}

void rig_expect(int sock, const char *fmt, ...)
{
	AUTO_FREE char *text = NULL;

	FORMAT(text, fmt);
	assert_string_equal(receive(sock, strlen(text)), text);
}

void rig_expect_bytes(int sock, const struct buf *bytes)
{
	receive(sock, bytes->len);
	assert_int_equal(received.len, bytes->len);
	assert_memory_equal(received.data, bytes->data, bytes->len);
}

const char *rig_rest(int sock)
{
	return receive(sock, 1 << 16);
}

static void put_be16(struct buf *out, size_t value)
{
	buf_append(out, (uint8_t[]){ value >> 8, value }, 2);
}

void rig_hello(struct buf *out, const char *name, size_t record_len)
{
	/* A version, the random bytes, no session, one cipher suite and no compression. */
	static const uint8_t fixed[] = { 3, 3, [34] = 0, 0, 2, 0x13, 1, 1, 0 };
	AUTO(buf_free) struct buf message = { 0 };
	size_t extensions_len = name ? strlen(name) + 9 : 0;

	buf_append(&message, (uint8_t[]){ 1, 0 }, 2);
	put_be16(&message, sizeof(fixed) + 2 + extensions_len);
	buf_append(&message, fixed, sizeof(fixed));
	put_be16(&message, extensions_len);
	if (name) {
		put_be16(&message, 0);
		put_be16(&message, strlen(name) + 5);
		put_be16(&message, strlen(name) + 3);
		buf_append(&message, "", 1);
		put_be16(&message, strlen(name));
		buf_puts(&message, name);
	}
	for (size_t at = 0; at < message.len; at += record_len) {
		buf_append(out, (uint8_t[]){ 22, 3, 1 }, 3);
		put_be16(out, MIN(record_len, message.len - at));
		buf_append(out, message.data + at, MIN(record_len, message.len - at));
	}
}
