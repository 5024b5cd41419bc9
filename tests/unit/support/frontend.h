/*
 * A stand-in for QEMU and a guest's driver, to test vhost-user devices. The device must run in
 * another process. Whatever goes wrong, or takes too long, fails the test.
 */
#pragma once

#define VIRTIO_RING_NO_LEGACY
#include <linux/virtio_ring.h>
#include <stdbool.h>

#include "bridge/vhost/protocol.h"
#include "common/base/buf.h"

#define FRONTEND_TIMEOUT_MS 20000
#define FRONTEND_QUEUES_MAX 4
#define FRONTEND_RING_SIZE 128
/* The most that one chain holds: bytes, less its table of descriptors, and buffers. */
#define FRONTEND_CHAIN_BYTES (2 << 20)
#define FRONTEND_CHAIN_BUFFERS 1024

struct frontend_buffer {
	const void *data; /* what the device reads; NULL for a buffer that it writes */
	size_t len;
};

struct frontend_queue {
	struct vring_desc *desc;
	struct vring_avail *avail;
	struct vring_used *used;
	int kick_fd;
	int call_fd;
	uint16_t kicked_at;
	uint16_t next_used;
	char *written_at[FRONTEND_RING_SIZE]; /* by head; NULL if that descriptor is free */
};

struct frontend {
	int sock;
	int memory_fd;
	char *memory; /* guest address 0 */
	unsigned queue_count;
	struct frontend_queue queues[FRONTEND_QUEUES_MAX];
};

/* A socket that listens at path, to give to the device. */
int frontend_listen(const char *path);

/* Connects to path and sets up the memory and the queues, as QEMU would. */
void frontend_open(struct frontend *frontend, const char *path, unsigned queue_count);
/* Hangs up. Can be repeated. */
void frontend_close(struct frontend *frontend);

/* Stops the device and starts it again: as for a new driver, or as after a pause of the VM. */
void frontend_reset(struct frontend *frontend);
void frontend_pause(struct frontend *frontend);

/* Offers a chain, by an indirect table if it has several buffers, and returns its head. */
uint16_t frontend_add(struct frontend *frontend, unsigned queue,
		      const struct frontend_buffer *buffers, size_t count);
/* Offers whatever descriptor head holds, for tests that write their own. */
void frontend_offer(struct frontend *frontend, unsigned queue, uint16_t head);
/* Kicks, if the device asked for that. */
void frontend_kick(struct frontend *frontend, unsigned queue);

/*
 * Takes the next used chain, and replaces *written, if given, with what the device wrote to it.
 * Returns false if no interrupt announced one within timeout_ms.
 */
bool frontend_wait(struct frontend *frontend, unsigned queue, struct buf *written, int timeout_ms);

/* Adds a chain, kicks, and waits for it. */
void frontend_call(struct frontend *frontend, unsigned queue, const struct frontend_buffer *buffers,
		   size_t count, struct buf *written);

/* Sends any request, with fd unless that is -1. */
void frontend_send(struct frontend *frontend, uint32_t request, const void *body, size_t len,
		   int fd);
/* Sends a request, and replaces body with its answer, which is as long. */
void frontend_ask(struct frontend *frontend, uint32_t request, void *body, size_t len);
