#include "common/os/loopback.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "common/base/cleanup.h"

union address {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

static union address address_of(int family, uint16_t port)
{
	union address address = { 0 };

	address.any.sa_family = family;
	if (family == AF_INET6) {
		address.v6.sin6_addr = in6addr_loopback;
		address.v6.sin6_port = htons(port);
	} else {
		address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		address.v4.sin_port = htons(port);
	}
	return address;
}

static const char *name_of(int family)
{
	return family == AF_INET6 ? "[::1]" : "127.0.0.1";
}

static int switch_on(int sock, int level, int option)
{
	return setsockopt(sock, level, option, &(int){ 1 }, sizeof(int));
}

/* What we relay was put into packets once already. Accepted sockets inherit the option. */
static int open_socket(int family, int flags)
{
	AUTO_FD int sock = socket(family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);

	return sock < 0 || switch_on(sock, IPPROTO_TCP, TCP_NODELAY) < 0 ? -1 : take_fd(&sock);
}

int loopback_listen(int family, uint16_t *port, struct err *err)
{
	union address address = address_of(family, *port);
	AUTO_FD int sock = open_socket(family, SOCK_NONBLOCK);
	socklen_t len = sizeof(address);

	if (sock < 0 || switch_on(sock, SOL_SOCKET, SO_REUSEADDR) < 0 ||
	    bind(sock, &address.any, len) < 0 || listen(sock, SOMAXCONN) < 0 ||
	    getsockname(sock, &address.any, &len) < 0)
		return err_sys(err, "cannot listen on %s:%u", name_of(family), *port);
	*port = ntohs(family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
	return take_fd(&sock);
}

static int connect_with(int flags, int family, uint16_t port, struct err *err)
{
	const union address address = address_of(family, port);
	AUTO_FD int sock = open_socket(family, flags);

	if (sock < 0 || (connect(sock, &address.any, sizeof(address)) < 0 && errno != EINPROGRESS))
		return err_sys(err, "cannot connect to %s:%u", name_of(family), port);
	return take_fd(&sock);
}

int loopback_connect(int family, uint16_t port, struct err *err)
{
	return connect_with(0, family, port, err);
}

int loopback_start_connecting(int family, uint16_t port, struct err *err)
{
	return connect_with(SOCK_NONBLOCK, family, port, err);
}
