#include "images/guest/system/vsock.h"

#include <sys/socket.h>
#include <sys/time.h>

#include <linux/vm_sockets.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "images/guest/layout.h"

/* The kernel's 2 s is too short for a busy host. */
#define CONNECT_TIMEOUT_S 60
/* A connection beyond the backlog is reset, and `vmrun forward` opens hundreds at once. */
#define LISTEN_BACKLOG 1024

static int open_socket(struct err *err)
{
	int sock;

	if (!file_exists(HOST_DIR "/" GUEST_FS_SHARES))
		return err_set(err, "this is not a vmrun guest: %s is not mounted", HOST_DIR);
	sock = socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return sock < 0 ? err_sys(err, "cannot create a vsock socket") : sock;
}

static struct sockaddr_vm address_of(uint32_t cid, uint32_t port)
{
	return (struct sockaddr_vm){ .svm_family = AF_VSOCK, .svm_cid = cid, .svm_port = port };
}

int vsock_connect(uint32_t host_port, struct err *err)
{
	const struct sockaddr_vm host = address_of(VMADDR_CID_HOST, host_port);
	const struct timeval timeout = { .tv_sec = CONNECT_TIMEOUT_S };
	AUTO_FD int sock = open_socket(err);

	if (sock < 0)
		return -1;
	if (setsockopt(sock, AF_VSOCK, SO_VM_SOCKETS_CONNECT_TIMEOUT, &timeout, sizeof(timeout)) <
	    0)
		return err_sys(err, "cannot set a vsock timeout");
	if (connect(sock, (const struct sockaddr *)&host, sizeof(host)) < 0)
		return err_sys(err, "cannot reach the host on vsock port %u", host_port);
	return take_fd(&sock);
}

int vsock_listen(uint32_t port, struct err *err)
{
	const struct sockaddr_vm here = address_of(VMADDR_CID_ANY, port);
	AUTO_FD int sock = open_socket(err);

	if (sock < 0)
		return -1;
	if (bind(sock, (const struct sockaddr *)&here, sizeof(here)) < 0 ||
	    listen(sock, LISTEN_BACKLOG) < 0)
		return err_sys(err, "cannot listen on vsock port %u", port);
	return take_fd(&sock);
}

int vsock_accept(int listener)
{
	for (;;) {
		struct sockaddr_vm peer = { 0 };
		socklen_t len = sizeof(peer);
		int sock = accept4(listener, (struct sockaddr *)&peer, &len, SOCK_CLOEXEC);

		if (sock < 0 || peer.svm_cid == VMADDR_CID_HOST)
			return sock;
		close(sock);
	}
}
