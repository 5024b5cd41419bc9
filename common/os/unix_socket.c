#include "common/os/unix_socket.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

/*
 * An address holds only 107 bytes, so it names the socket's folder through /proc/self/fd. Returns
 * the folder's descriptor, which must stay open while the address is used.
 */
static int address_of(const char *path, struct sockaddr_un *address)
{
	AUTO_FREE char *copy = xstrdup(path);
	int dir = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);

	address->sun_family = AF_UNIX;
	snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d%s", dir,
		 strrchr(path, '/'));
	return dir;
}

int socket_listen(const char *path, struct err *err)
{
	AUTO_FD int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	AUTO_FD int dir = address_of(path, &address);

	if (sock < 0 || dir < 0 || (unlink(path) < 0 && errno != ENOENT) ||
	    bind(sock, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(sock, SOMAXCONN) < 0)
		return err_sys(err, "cannot listen on %s", path);
	return take_fd(&sock);
}

int socket_connect(const char *path, struct err *err)
{
	AUTO_FD int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	AUTO_FD int dir = address_of(path, &address);

	if (sock < 0 || dir < 0 || connect(sock, (struct sockaddr *)&address, sizeof(address)) < 0)
		return err_sys(err, "cannot connect to %s", path);
	return take_fd(&sock);
}
