/* A running vsock worker, with the test as both its guest and its supervisor. */
#pragma once

#include "bridge/vsock/stream.h"
#include "tests/unit/support/frontend.h"
#include "tests/unit/support/test.h"

enum {
	RIG_RX,
	RIG_TX,
};

#define RIG_RX_BUFFERS 16
#define RIG_RX_PAYLOAD 4096

struct rig {
	pid_t pid;
	int link;
	struct frontend frontend;
	unsigned buffers_posted;
	struct buf payload; /* of the last packet to the guest */
};

extern struct rig rig;

/* The guest's view of a stream, and the host's end of it. */
struct peer {
	struct ports ports;
	uint32_t buf_alloc;
	uint32_t fwd_cnt;
	int sock;
};

/* A test with a worker in a child, which must exit 0 when its guest hangs up. */
#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)
int rig_set_up(void **state);
int rig_tear_down(void **state);

/* Starts the real, sandboxed program instead, with this hard limit on descriptors. */
void rig_start_program(int fds_max);
/* Waits for the worker to end by itself, and returns its status. */
int rig_wait(void);

void guest_post_buffers(unsigned count);
void guest_send_raw(const struct virtio_vsock_hdr *header, const void *data, size_t len);
struct virtio_vsock_hdr guest_header(const struct peer *peer, uint16_t op, size_t len);
void guest_send(const struct peer *peer, uint16_t op);
void guest_write(const struct peer *peer, const void *data, size_t len);
void guest_shutdown(const struct peer *peer, uint32_t flags);

/* Takes the next packet and posts a new buffer. Returns false if none came in time. */
bool guest_poll(struct packet *packet, int timeout_ms);
struct packet guest_next(void);
struct packet guest_expect(const struct peer *peer, uint16_t op);
/* Asserts that the worker has nothing to say, by having it answer a question first. */
void guest_expect_silence(void);

/* Opens a stream from the guest, with a window of STREAM_WINDOW. */
struct peer guest_connect(uint32_t guest_port);

/* Returns the host's end of the next stream that the guest has opened to port. */
int host_accept(uint32_t port);
int host_connect(uint32_t port);
void host_expect(int sock, const void *data, size_t len);
void host_expect_eof(int sock);
