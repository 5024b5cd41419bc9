#include "common/wire/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include "common/base/cleanup.h"

union one_fd {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int channel_pair(int *ours, int *theirs, struct err *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket pair");
	*ours = ends[0];
	*theirs = ends[1];
	return 0;
}

static ssize_t send_some(int sock, struct iovec data, int passed_fd)
{
	struct msghdr header = { .msg_iov = &data, .msg_iovlen = 1 };
	union one_fd control = { .space = { 0 } };

	if (passed_fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &passed_fd, sizeof(int));
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	return sendmsg(sock, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

int channel_send_fd(int sock, const struct msg *msg, int passed_fd, struct err *err)
{
	int64_t deadline = clock_deadline(CHANNEL_SEND_TIMEOUT_MS);
	AUTO(buf_free) struct buf wire = { 0 };

	if (msg->body.len > MSG_BODY_MAX)
		return err_set(err, "a message of %zu bytes exceeds the limit of %d", msg->body.len,
			       MSG_BODY_MAX);
	msg_encode(&wire, msg->type, msg->body.data, msg->body.len);
	for (size_t done = 0; done < wire.len;) {
		struct iovec rest = { wire.data + done, wire.len - done };
		ssize_t n = send_some(sock, rest, done == 0 ? passed_fd : -1);

		if (n >= 0)
			done += n;
		else if (errno != EAGAIN || clock_wait_fd(sock, POLLOUT, deadline) < 0)
			return err_sys(err, "cannot send a message");
	}
	return 0;
}

int channel_send(int sock, const struct msg *msg, struct err *err)
{
	return channel_send_fd(sock, msg, -1, err);
}

/* Keeps the first descriptor that arrives in *passed_fd, and closes any other. */
static ssize_t recv_some(int sock, struct iovec room, int *passed_fd)
{
	union one_fd control = { .space = { 0 } };
	struct msghdr header = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t n = recvmsg(sock, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (n > 0 && header.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS) {
		AUTO_FD int fd = -1;

		memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
		if (*passed_fd < 0)
			*passed_fd = take_fd(&fd);
	}
	return n;
}

static int recv_exactly(int sock, char *data, size_t len, int *passed_fd, int64_t deadline,
			struct err *err)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = recv_some(sock, (struct iovec){ data + done, len - done }, passed_fd);

		if (n == 0 || (n < 0 && errno == ECONNRESET)) {
			err_format(err, EPIPE, "the connection was closed");
			return -1;
		}
		if (n > 0)
			done += n;
		else if (errno != EAGAIN || clock_wait_fd(sock, POLLIN, deadline) < 0)
			return err_sys(err, "no answer came");
	}
	return 0;
}

int channel_recv_fd(int sock, struct msg *msg, int *passed_fd, int timeout_ms, struct err *err)
{
	int64_t deadline = clock_deadline(timeout_ms);
	char header[MSG_HEADER_LEN];
	struct cursor cur = cursor_over(header, sizeof(header));
	AUTO_FD int fd = -1;
	uint32_t len = 0;

	*passed_fd = -1;
	buf_truncate(&msg->body, 0);
	if (recv_exactly(sock, header, sizeof(header), &fd, deadline, err) < 0 ||
	    msg_parse_header(&cur, &msg->type, &len, err) < 0 ||
	    recv_exactly(sock, buf_reserve(&msg->body, len), len, &fd, deadline, err) < 0)
		return -1;
	buf_commit(&msg->body, len);
	*passed_fd = take_fd(&fd);
	return 0;
}

int channel_recv(int sock, struct msg *msg, int timeout_ms, struct err *err)
{
	AUTO_FD int unwanted = -1;

	return channel_recv_fd(sock, msg, &unwanted, timeout_ms, err);
}

int channel_call(int sock, const struct msg *request, struct msg *reply, int timeout_ms,
		 struct err *err)
{
	AUTO(msg_free) struct msg unused = { 0 };

	if (!reply)
		reply = &unused;
	if (channel_send(sock, request, err) < 0 || channel_recv(sock, reply, timeout_ms, err) < 0)
		return -1;
	return msg_expect(reply, MSG_DONE, err);
}
