#include "tests/fuzz/far.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "common/os/file.h"

/* More than a worker buffers in one direction, so that it must hold the sender up. */
#define FLOOD_LEN (200 << 10)
#define FLOODS_MAX 2
#define SOCKET_BUFFER_LEN (16 << 10)

struct far_ends far_guests, far_servers;

static void make_pair(int ends[2])
{
	int len = SOCKET_BUFFER_LEN;

	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
	for (int i = 0; i < 2; i++)
		require(setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &len, sizeof(len)) == 0);
}

static int add_end(struct far_ends *list, uint16_t port)
{
	int ends[2];

	if (list->len == FAR_ENDS_MAX)
		return -1;
	make_pair(ends);
	list->items[list->len++] = (struct far){ .sock = ends[0], .port = port };
	return ends[1];
}

/* These four take the place of the C library's. */
int far_socket(int family, int type, int protocol) __asm__("socket");
int far_connect(int sock, const struct sockaddr *name, socklen_t len) __asm__("connect");
int far_setsockopt(int sock, int level, int option, const void *value,
		   socklen_t len) __asm__("setsockopt");
int far_getpeername(int sock, struct sockaddr *name, socklen_t *len) __asm__("getpeername");

int far_socket(int family, int type, int protocol)
{
	int ends[2];

	(void)family;
	(void)type;
	(void)protocol;
	make_pair(ends);
	close(ends[1]);
	return ends[0];
}

int far_connect(int sock, const struct sockaddr *name, socklen_t len)
{
	uint16_t port = ntohs(((const struct sockaddr_in *)name)->sin_port);
	struct address address;
	AUTO_FD int near = -1;

	(void)len;
	require(address_from_socket(name, &address));
	if (far_accepts(&address, port))
		near = add_end(&far_servers, port);
	if (near >= 0)
		return dup3(near, sock, O_CLOEXEC) < 0 ? -1 : 0;
	errno = ECONNREFUSED;
	return -1;
}

int far_setsockopt(int sock, int level, int option, const void *value, socklen_t len)
{
	return level == IPPROTO_TCP ? 0
				    : (int)syscall(SYS_setsockopt, sock, level, option, value, len);
}

/* libcurl reuses a connection only if it has an address. */
int far_getpeername(int sock, struct sockaddr *name, socklen_t *len)
{
	struct sockaddr_in peer = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };

	(void)sock;
	memcpy(name, &peer, MIN(*len, sizeof(peer)));
	*len = sizeof(peer);
	return 0;
}

int far_add_guest(void)
{
	return add_end(&far_guests, 0);
}

struct far *far_pick(struct far_ends *ends, unsigned pick)
{
	return ends->len > 0 ? &ends->items[ends->len - 1 - pick % ends->len] : NULL;
}

bool far_is_cut_off(const struct far *far)
{
	return far->sock < 0 || poll(&(struct pollfd){ .fd = far->sock }, 1, 0) > 0;
}

/* Returns whether any byte moved. */
static bool move_bytes(struct far_ends *ends)
{
	bool moved = false;

	for (struct far *far = ends->items; far < ends->items + ends->len; far++) {
		ssize_t sent = 0;

		if (far->sock < 0)
			continue;
		if (far->unsent.len > 0)
			sent = send(far->sock, far->unsent.data, far->unsent.len, MSG_NOSIGNAL);
		buf_consume(&far->unsent, MAX(sent, 0));
		moved |= sent > 0;
		moved |= !far->is_deaf &&
			 fd_read_some(far->sock, &far->received, SOCKET_BUFFER_LEN) > 0;
	}
	return moved;
}

/* The loop returns only once it has nothing to do, so one that spins shows as a time-out. */
void far_settle(struct event_base *base)
{
	bool moved;

	do {
		require(event_base_loop(base, EVLOOP_NONBLOCK) >= 0);
		moved = move_bytes(&far_guests);
		moved |= move_bytes(&far_servers);
	} while (moved);
}

/* Returns false for a letter that it does not know. */
static bool take_step(struct far *far, int letter, struct cursor text, int *floods_left)
{
	switch (letter) {
	case 's':
		buf_append(&far->unsent, text.at, text.left);
		return true;
	case 'f':
		if ((*floods_left)-- > 0) {
			memset(buf_reserve(&far->unsent, FLOOD_LEN), ' ', FLOOD_LEN);
			buf_commit(&far->unsent, FLOOD_LEN);
		}
		return true;
	case 'd':
		far->is_deaf = !far->is_deaf;
		return true;
	case 'h':
		shutdown(far->sock, SHUT_WR);
		return true;
	case 'c':
		close_fd(&far->sock);
		return true;
	default:
		return false;
	}
}

void far_play(struct event_base *base, struct cursor input)
{
	int floods_left = FLOODS_MAX;

	while (input.left > 0) {
		struct cursor text = fuzz_until(&input, *FAR_END_OF_STEP);
		uint8_t letter = fuzz_u8(&text);
		unsigned pick = (uint8_t)(fuzz_u8(&text) - '0');
		struct far *far = far_pick(isupper(letter) ? &far_guests : &far_servers, pick);

		if (!far || !take_step(far, tolower(letter), text, &floods_left))
			far_own_step((char)letter, pick, text);
		far_settle(base);
	}
}

void far_close_all(struct far_ends *ends)
{
	for (struct far *far = ends->items; far < ends->items + ends->len; far++) {
		while (far->sock >= 0 &&
		       fd_read_some(far->sock, &far->received, SOCKET_BUFFER_LEN) > 0)
			continue;
		close_fd(&far->sock);
	}
}

static void forget(struct far_ends *ends)
{
	far_close_all(ends);
	for (size_t i = 0; i < ends->len; i++) {
		buf_free(&ends->items[i].unsent);
		buf_free(&ends->items[i].received);
	}
	ends->len = 0;
}

void far_forget_all(void)
{
	forget(&far_guests);
	forget(&far_servers);
}
