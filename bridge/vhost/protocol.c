#include "bridge/vhost/protocol.h"

#include <string.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static int hung_up(struct err *err)
{
	err_format(err, EPIPE, "QEMU hung up");
	return -1;
}

/* The counts that this reads are zero if the body is too short to hold them. */
static uint64_t body_len_needed(const struct vhost_message *message)
{
	const union vhost_body *body = &message->body;

	switch (message->header.request) {
	case VHOST_USER_SET_FEATURES:
	case VHOST_USER_SET_PROTOCOL_FEATURES:
	case VHOST_USER_SET_VRING_KICK:
	case VHOST_USER_SET_VRING_CALL:
	case VHOST_USER_SET_VRING_ERR:
		return sizeof(body->number);
	case VHOST_USER_SET_VRING_NUM:
	case VHOST_USER_SET_VRING_BASE:
	case VHOST_USER_GET_VRING_BASE:
	case VHOST_USER_SET_VRING_ENABLE:
		return sizeof(body->state);
	case VHOST_USER_SET_VRING_ADDR:
		return sizeof(body->addresses);
	case VHOST_USER_SET_MEM_TABLE:
		return offsetof(struct vhost_memory_table, regions) +
		       (uint64_t)body->memory.count * sizeof(struct vhost_region);
	case VHOST_USER_GET_CONFIG:
		return offsetof(struct vhost_config, data) + (uint64_t)body->config.len;
	default:
		return 0;
	}
}

/* Reads no further than the end of room, since later descriptors belong to a later message. */
static int recv_some(int sock, struct vhost_message *message, struct iovec room, struct err *err)
{
	size_t fds_free = ARRAY_LEN(message->fds) - message->fd_count;
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(message->fds))];
	} control = { .space = { 0 } };
	struct msghdr header = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(fds_free * sizeof(int)),
	};
	ssize_t n = recvmsg(sock, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (n == 0 || (n < 0 && errno == ECONNRESET))
		return hung_up(err);
	if (n < 0)
		return errno == EAGAIN ? 0 : err_sys(err, "cannot read from QEMU");
	if (header.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS) {
		size_t len = control.header.cmsg_len - CMSG_LEN(0);

		memcpy(message->fds + message->fd_count, CMSG_DATA(&control.header), len);
		message->fd_count += len / sizeof(int);
	}
	if (header.msg_flags & MSG_CTRUNC)
		return err_set(err, "QEMU sent more descriptors than can be taken");
	message->received += n;
	return 1;
}

/* Fills the len bytes at part, which are those from offset on in the message. */
static int recv_part(int sock, struct vhost_message *message, size_t offset, void *part, size_t len,
		     struct err *err)
{
	int status = 1;

	while (status > 0 && message->received < offset + len) {
		size_t done = message->received - offset;
		struct iovec room = { (char *)part + done, len - done };

		status = recv_some(sock, message, room, err);
	}
	return status;
}

int vhost_message_recv(int sock, struct vhost_message *message, struct err *err)
{
	struct vhost_header *header = &message->header;
	int status = recv_part(sock, message, 0, header, sizeof(*header), err);

	if (status <= 0)
		return status;
	if ((header->flags & VHOST_USER_VERSION_MASK) != VHOST_USER_VERSION)
		return err_set(err, "QEMU speaks an unknown version of vhost-user");
	if (header->len > sizeof(message->body))
		return err_set(err, "QEMU's request %u is too long, at %u bytes", header->request,
			       header->len);
	status = recv_part(sock, message, sizeof(*header), &message->body, header->len, err);
	if (status > 0 && header->len < body_len_needed(message))
		return err_set(err, "QEMU's request %u is too short, at %u bytes", header->request,
			       header->len);
	return status;
}

int vhost_message_reply(int sock, const struct vhost_message *message, const void *body, size_t len,
			struct err *err)
{
	struct vhost_header header = {
		.request = message->header.request,
		.flags = VHOST_USER_VERSION | VHOST_USER_REPLY,
		.len = len,
	};
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, len } };
	struct msghdr reply = { .msg_iov = parts, .msg_iovlen = ARRAY_LEN(parts) };
	ssize_t n = sendmsg(sock, &reply, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n < 0 && (errno == EPIPE || errno == ECONNRESET))
		return hung_up(err);
	/* QEMU waits for each answer, so there is always room for one. */
	if (n != (ssize_t)(sizeof(header) + len))
		return err_set(err, "QEMU does not read the answers to its requests");
	return 0;
}

void vhost_message_clear(struct vhost_message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		close_fd(&message->fds[i]);
	memset(message, 0, sizeof(*message));
}
