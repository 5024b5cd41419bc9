#include "images/guest/network/host_ports.h"

#include <assert.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "common/base/cleanup.h"
#include "common/os/stream_relay.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "images/guest/system/vsock.h"

static_assert(GUEST_HOST_PORTS_MAX <= STREAM_RELAY_LISTENERS_MAX, "one relay serves every port");

/*
 * On every address of both families, so that a container finds the port at its gateway. With no
 * network card, all of those addresses are inside the guest.
 */
static int listen_everywhere(uint16_t port, struct err *err)
{
	const struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	AUTO_FD int sock = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	const int off = 0, on = 1;

	if (sock >= 0 && setsockopt(sock, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) == 0 &&
	    setsockopt(sock, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0 &&
	    setsockopt(sock, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
	    bind(sock, (const struct sockaddr *)&any, sizeof(any)) == 0 &&
	    listen(sock, SOMAXCONN) == 0)
		return take_fd(&sock);
	err_sys(err, "cannot listen on port %u of the guest", port);
	return err_hint(err, "Name another, as GUESTPORT:HOSTPORT.");
}

static int dial_host(void *context, size_t listener)
{
	const uint16_t *ports = context;
	struct err ignored;

	return vsock_connect(HOST_PORT_LOOPBACK + ports[listener], &ignored);
}

int host_ports_serve(int sock, const struct msg *request, struct err *err)
{
	bool tied = msg_get_u64(request, "tied", 0);
	uint16_t ports[GUEST_HOST_PORTS_MAX];
	AUTO(strv_free) struct strv texts = { 0 };
	AUTO(stream_relay_close)
	struct stream_relay relay = { .dial = dial_host, .context = ports };

	msg_get_list(request, "port", &texts);
	for (size_t i = 0; i < texts.len; i++) {
		uint64_t port;
		int listener;

		if (i == GUEST_HOST_PORTS_MAX || !units_parse_u64(texts.items[i], &port) ||
		    port > UINT16_MAX)
			return err_set(err, "the request's ports are not valid");
		ports[i] = port;
		listener = listen_everywhere(ports[i], err);
		if (listener < 0)
			return -1;
		relay.listeners[relay.listener_count++] = listener;
	}
	if (channel_send(sock, &(struct msg){ .type = MSG_DONE }, err) < 0)
		return -1;
	if (stream_relay_run(&relay, tied ? sock : -1, err) < 0)
		say("warning: %s", err->text);
	return 0;
}
