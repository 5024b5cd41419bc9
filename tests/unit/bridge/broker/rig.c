#include "tests/unit/bridge/broker/rig.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/un.h>

#include "bridge/broker/protocol.h"
#include "bridge/request_filter/filter.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"

#define PATIENCE_MS 10000
#define LOG_LEN_MAX (1 << 20)

struct rig rig;

static pid_t servers[3];
static int ports[RIG_PROXIED + 1];
static int closed_sock;

static void make_certificate(const char *name)
{
	AUTO_FREE char *key = xasprintf("%s.key", name);
	AUTO_FREE char *certificate = xasprintf("%s.pem", name);
	const char *names = "subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:" RIG_PROXIED_HOST;
	struct spawn spawn = {
		.argv = ARGV("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
			     "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
			     names, "-keyout", key, "-out", certificate),
	};

	assert_ok(spawn_check(&spawn, NULL, &test_err));
}

/* socat picks the port, and logs it. */
static int await_port(const char *log)
{
	int64_t deadline = clock_deadline(PATIENCE_MS);

	while (clock_left_ms(deadline) > 0) {
		AUTO(buf_free) struct buf text = { 0 };
		const char *line;

		assert_ok(file_read(log, LOG_LEN_MAX, &text, &test_err));
		line = strstr(buf_str(&text), "listening on");
		if (line && strchr(line, '\n'))
			return (int)strtol(strchr(line, ':') + 1, NULL, 10);
		poll(NULL, 0, 10);
	}
	fail_msg("socat does not listen");
	return -1;
}

static void start_server(int secret, const char *address, const char *name)
{
	AUTO_FREE char *log = xasprintf("%d.log", secret);
	AUTO_FREE char *listen =
		xasprintf("OPENSSL-LISTEN:0,bind=%s,fork,nodelay,verify=0,cert=%s.pem,key=%s.key",
			  address, name, name);
	AUTO_FD int log_fd = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	/* A server that the broker refuses could connect late, and the next test would accept it.
	 */
	const char *target = secret == RIG_GOOD ? "UNIX-CONNECT:upstream" : "OPEN:/dev/null";
	struct spawn spawn = {
		.argv = ARGV("socat", "-d", "-d", "-t0", listen, target),
		.fds = { SPAWN_NULL, SPAWN_NULL, log_fd },
		.fd_count = 3,
	};

	servers[secret] = spawn_start(&spawn, &test_err);
	assert_ok(servers[secret]);
	ports[secret] = await_port(log);
}

static int bind_loopback(int *port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(address);
	int sock = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_ok(bind(sock, (struct sockaddr *)&address, len));
	assert_ok(getsockname(sock, (struct sockaddr *)&address, &len));
	*port = ntohs(address.sin_port);
	return sock;
}

int rig_start_servers(void **state)
{
	signal(SIGPIPE, SIG_IGN);
	if (scratch_enter(state) < 0)
		return -1;
	make_certificate("trusted");
	make_certificate("other");
	start_server(RIG_GOOD, "127.0.0.1", "trusted");
	start_server(RIG_WRONG_NAME, "127.0.0.2", "trusted");
	start_server(RIG_UNTRUSTED, "127.0.0.1", "other");
	closed_sock = bind_loopback(&ports[RIG_CLOSED]);
	rig.proxy = bind_loopback(&ports[RIG_PROXIED]);
	rig.tls_port = ports[RIG_GOOD];
	return listen(rig.proxy, 1);
}

int rig_stop_servers(void **state)
{
	for (size_t i = 0; i < ARRAY_LEN(servers); i++) {
		kill(servers[i], SIGKILL);
		spawn_wait(servers[i], &test_err);
	}
	close(closed_sock);
	close(rig.proxy);
	return scratch_leave(state);
}

static void add_secret(struct msg *setup, const char *host, int port)
{
	AUTO_FREE char *url = xasprintf("https://%s:%d/base/", host, port);

	msg_add(setup, "name", "model");
	msg_add(setup, "upstream", url);
	msg_add(setup, "header", "Authorization");
	msg_add(setup, "prefix", "Bearer ");
	msg_add(setup, "key", RIG_KEY);
}

static void add_screen(struct msg *setup)
{
	AUTO(request_filter_free) struct request_filter filter = { 0 };

	strv_extend(&filter.routes, ARGV("POST /json", "PUT /raw unread"));
	strv_push(&filter.rules, "url");
	strv_push(&filter.limits, "fetch");
	request_filter_write(&filter, RIG_FILTERED, setup);
}

static void send_setup(void)
{
	AUTO(msg_free) struct msg setup = { .type = BROKER_SETUP };
	AUTO(buf_free) struct buf ca = { 0 };
	AUTO_FREE char *proxy = xasprintf("http://127.0.0.1:%d", ports[RIG_PROXIED]);

	assert_ok(file_read("trusted.pem", LOG_LEN_MAX, &ca, &test_err));
	msg_add(&setup, "ca", ca.data);
	msg_add(&setup, "https_proxy", proxy);
	msg_add(&setup, "no_proxy", "127.0.0.1,127.0.0.2,localhost");
	add_secret(&setup, "127.0.0.1", ports[RIG_GOOD]);
	add_secret(&setup, "127.0.0.2", ports[RIG_WRONG_NAME]);
	add_secret(&setup, "127.0.0.1", ports[RIG_UNTRUSTED]);
	add_secret(&setup, "127.0.0.1", ports[RIG_CLOSED]);
	add_secret(&setup, RIG_PROXIED_HOST, 443);
	add_secret(&setup, "localhost", ports[RIG_GOOD]);
	add_secret(&setup, "127.0.0.1", ports[RIG_GOOD]);
	add_screen(&setup);
	assert_ok(channel_call(rig.link, &setup, NULL, PATIENCE_MS, &test_err));
}

int rig_start_broker(void **state)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = "upstream" };
	AUTO_FD int link = -1;
	struct spawn spawn = {
		.argv = ARGV(TEST_BUILD_DIR "/libexec/vmrun/" BROKER_PROGRAM),
		.fds = { SPAWN_NULL, SPAWN_NULL, STDERR_FILENO },
		.fd_count = BROKER_LINK_FD + 1,
	};

	(void)state;
	rig.upstream = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_ok(bind(rig.upstream, (struct sockaddr *)&address, sizeof(address)));
	assert_ok(listen(rig.upstream, SOMAXCONN));
	assert_ok(channel_pair(&rig.link, &link, &test_err));
	spawn.fds[BROKER_LINK_FD] = link;
	rig.broker = spawn_start(&spawn, &test_err);
	assert_ok(rig.broker);
	send_setup();
	return 0;
}

int rig_stop_broker(void **state)
{
	(void)state;
	close(rig.link);
	close(rig.upstream);
	unlink("upstream");
	return spawn_wait(rig.broker, &test_err);
}

int rig_connect(int secret)
{
	AUTO(msg_free) struct msg msg = { .type = BROKER_STREAM };
	AUTO_FD int theirs = -1;
	int ours;

	msg_add_u64(&msg, "index", secret);
	assert_ok(channel_pair(&ours, &theirs, &test_err));
	assert_ok(channel_send_fd(rig.link, &msg, theirs, &test_err));
	return ours;
}

int rig_accept(int listener)
{
	assert_ok(clock_wait_fd(listener, POLLIN, clock_deadline(PATIENCE_MS)));
	return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

void rig_send(int sock, const char *text)
{
	assert_ok(fd_write_all(sock, text, strlen(text)));
}

const char *rig_read(int sock, const char *end)
{
	static struct buf text;

	buf_free(&text);
	while (!end || !str_ends_with(buf_str(&text), end)) {
		if (clock_wait_fd(sock, POLLIN, clock_deadline(PATIENCE_MS)) < 0)
			fail_msg("nothing follows: %s", buf_str(&text));
		if (fd_read_some(sock, &text, 1) <= 0)
			break;
	}
	return buf_str(&text);
}

void rig_expect(int sock, const char *text)
{
	assert_string_equal(rig_read(sock, text), text);
}

const char *rig_report(void)
{
	static struct buf text;
	AUTO(msg_free) struct msg msg = { 0 };

	assert_ok(channel_recv(rig.link, &msg, PATIENCE_MS, &test_err));
	assert_int_equal(msg.type, BROKER_REQUEST);
	buf_free(&text);
	buf_printf(&text, "%s %s %s %s", msg_get(&msg, "name"), msg_get(&msg, "method"),
		   msg_get(&msg, "path"), msg_get(&msg, "error") ?: msg_get(&msg, "status"));
	return text.data;
}
