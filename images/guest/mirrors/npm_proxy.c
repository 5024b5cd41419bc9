#include "images/guest/mirrors/npm_proxy.h"

#include <poll.h>
#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/loopback.h"
#include "common/os/pump.h"
#include "common/wire/guest.h"
#include "images/guest/network/setting.h"
#include "images/guest/system/vsock.h"

#define HEAD_MAX (64 << 10)
#define HEAD_END "\r\n\r\n"
#define TUNNEL_IS_OPEN "HTTP/1.1 200 OK" HEAD_END

/* The request starts with "CONNECT HOST:PORT" or with "METHOD http://HOST[:PORT]/". */
static bool is_for_broker(const char *head, const char *dir)
{
	const char *target = str_after(head + strcspn(head, " "), " ") ?: "";
	const char *server = str_after(target, "http://") ?: target;
	AUTO_FREE char *name = xstrndup(server, strcspn(server, "/ "));
	AUTO_FREE char *with_port = xasprintf("%s:80", name);
	AUTO(strv_free) struct strv servers = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	setting_load(dir, GUEST_NPM_SERVERS, &text);
	strv_split(&servers, buf_str(&text), text.len, '\n');
	return strv_contains(&servers, name) || strv_contains(&servers, with_port);
}

/* Leaves in heard what the far side is to get. */
static int dial(int client, const char *dir, struct buf *heard, struct err *err)
{
	const char *end;

	while (!(end = strstr(buf_str(heard), HEAD_END)))
		if (heard->len >= HEAD_MAX || fd_read_some(client, heard, HEAD_MAX) <= 0)
			return -1;
	if (!is_for_broker(buf_str(heard), dir))
		return loopback_connect(AF_INET, GUEST_PROXY_PORT, err);
	if (str_after(buf_str(heard), "CONNECT ")) {
		buf_consume(heard, end + strlen(HEAD_END) - buf_str(heard));
		if (fd_write_all(client, TUNNEL_IS_OPEN, strlen(TUNNEL_IS_OPEN)) < 0)
			return -1;
	}
	return vsock_connect(HOST_PORT_MIRRORS, err);
}

static void serve_client(int client, const char *dir)
{
	AUTO(pump_free) struct pump pump = { 0 };
	AUTO(buf_free) struct buf heard = { 0 };
	struct err ignored;
	AUTO_FD int far = dial(client, dir, &heard, &ignored);

	if (far < 0 || fd_write_all(far, heard.data, heard.len) < 0 ||
	    fd_set_nonblocking(client) < 0 || fd_set_nonblocking(far) < 0)
		return;
	pump = pump_between(client, far);
	while (!pump_has_ended(&pump) && pump_step(&pump, &ignored) == 0)
		continue;
}

/* npm keeps some 15 connections open, and reuses them, so each can have a process. */
int npm_proxy_serve(int listener, const char *dir, struct err *err)
{
	signal(SIGCHLD, SIG_IGN);
	while (clock_wait_fd(listener, POLLIN, clock_deadline(NO_TIMEOUT)) == 0) {
		AUTO_FD int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0 && fork() == 0) {
			serve_client(client, dir);
			_exit(0);
		}
	}
	return err_sys(err, "cannot wait for npm");
}
