/* The messages of vhost-user, as far as we speak it, and their transport. Does not trust QEMU. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/err.h"

#define VHOST_REGIONS_MAX 8
#define VHOST_CONFIG_MAX 256

enum vhost_request {
	VHOST_USER_GET_FEATURES = 1,
	VHOST_USER_SET_FEATURES = 2,
	VHOST_USER_SET_OWNER = 3,
	VHOST_USER_RESET_OWNER = 4,
	VHOST_USER_SET_MEM_TABLE = 5,
	VHOST_USER_SET_VRING_NUM = 8,
	VHOST_USER_SET_VRING_ADDR = 9,
	VHOST_USER_SET_VRING_BASE = 10,
	VHOST_USER_GET_VRING_BASE = 11,
	VHOST_USER_SET_VRING_KICK = 12,
	VHOST_USER_SET_VRING_CALL = 13,
	VHOST_USER_SET_VRING_ERR = 14,
	VHOST_USER_GET_PROTOCOL_FEATURES = 15,
	VHOST_USER_SET_PROTOCOL_FEATURES = 16,
	VHOST_USER_GET_QUEUE_NUM = 17,
	VHOST_USER_SET_VRING_ENABLE = 18,
	VHOST_USER_GET_CONFIG = 24,
};

/* In a header's flags. */
#define VHOST_USER_VERSION 1U
#define VHOST_USER_VERSION_MASK 3U
#define VHOST_USER_REPLY 4U
#define VHOST_USER_NEED_REPLY 8U

/* Bit numbers: one among virtio's features, the rest among the protocol's own. */
#define VHOST_USER_F_PROTOCOL_FEATURES 30
#define VHOST_USER_PROTOCOL_F_MQ 0
#define VHOST_USER_PROTOCOL_F_REPLY_ACK 3
#define VHOST_USER_PROTOCOL_F_CONFIG 9

/* In the number that comes with a queue's kick, call or error descriptor. */
#define VHOST_USER_QUEUE_MASK 0xffU

/* All of these are in the host's byte order. */
struct vhost_header {
	uint32_t request;
	uint32_t flags;
	uint32_t len;
};

struct vhost_region {
	uint64_t guest_addr;
	uint64_t len;
	uint64_t qemu_addr;
	uint64_t file_offset;
};

struct vhost_memory_table {
	uint32_t count;
	uint32_t padding;
	struct vhost_region regions[VHOST_REGIONS_MAX];
};

struct vhost_queue_state {
	uint32_t queue;
	uint32_t value;
};

/* Where a queue's three parts are in QEMU's address space. */
struct vhost_queue_addresses {
	uint32_t queue;
	uint32_t flags;
	uint64_t desc;
	uint64_t used;
	uint64_t avail;
	uint64_t log;
};

struct vhost_config {
	uint32_t offset;
	uint32_t len;
	uint32_t flags;
	char data[VHOST_CONFIG_MAX];
};

union vhost_body {
	uint64_t number;
	struct vhost_memory_table memory;
	struct vhost_queue_state state;
	struct vhost_queue_addresses addresses;
	struct vhost_config config;
};

/* A zeroed struct is ready to receive into. */
struct vhost_message {
	struct vhost_header header;
	union vhost_body body;
	int fds[VHOST_REGIONS_MAX];
	size_t fd_count;
	size_t received;
};

/*
 * Reads on without waiting. Returns 1 once the message is whole and its body long enough for its
 * request, 0 if more bytes are needed, or -1. err->code is EPIPE if the peer has hung up.
 */
int vhost_message_recv(int sock, struct vhost_message *message, struct err *err);

/* Answers without waiting. err->code is EPIPE if the peer has hung up. */
int vhost_message_reply(int sock, const struct vhost_message *message, const void *body, size_t len,
			struct err *err);

/* Closes the descriptors that were not taken, and makes ready for the next message. */
void vhost_message_clear(struct vhost_message *message);
