#include "tests/unit/bridge/vsock/rig.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "bridge/vsock/protocol.h"
#include "bridge/vsock/table.h"
#include "bridge/vsock/worker.h"
#include "common/limits/limits.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"

struct rig rig;

static void attach_guest(void)
{
	frontend_open(&rig.frontend, "socket", 2);
	unlink("socket");
	guest_post_buffers(RIG_RX_BUFFERS);
}

static int run_worker(int listener, int link)
{
	struct err err;

	signal(SIGSEGV, SIG_DFL);
	close(rig.link);
	return worker_run(listener, link, limit_get(LIMIT_STREAMS), &err) < 0 ? say_failure(&err, 1)
									      : 0;
}

int rig_set_up(void **state)
{
	AUTO_FD int listener = -1;
	AUTO_FD int link = -1;

	if (scratch_enter(state) < 0 || channel_pair(&rig.link, &link, &test_err) < 0)
		return -1;
	listener = frontend_listen("socket");
	fflush(NULL);
	rig.pid = fork();
	if (rig.pid == 0)
		exit(run_worker(listener, link));
	attach_guest();
	return 0;
}

int rig_tear_down(void **state)
{
	frontend_close(&rig.frontend);
	assert_int_equal(rig_wait(), 0);
	return scratch_leave(state);
}

static int limit_fds(void *context, struct err *err)
{
	struct rlimit limit = { .rlim_cur = 16, .rlim_max = *(int *)context };

	return setrlimit(RLIMIT_NOFILE, &limit) < 0 ? err_sys(err, "cannot set the limit") : 0;
}

void rig_start_program(int fds_max)
{
	AUTO_FD int listener = frontend_listen("socket");
	AUTO_FD int link = -1;
	struct spawn spawn = {
		.argv = (const char *[]){ TEST_BUILD_DIR "/libexec/vmrun/vmrun-vsock", NULL },
		.fds = { SPAWN_NULL, SPAWN_NULL, STDERR_FILENO },
		.fd_count = VSOCK_LINK_FD + 1,
		.prepare = limit_fds,
		.context = &fds_max,
	};

	assert_ok(channel_pair(&rig.link, &link, &test_err));
	spawn.fds[VSOCK_LISTENER_FD] = listener;
	spawn.fds[VSOCK_LINK_FD] = link;
	rig.pid = spawn_start(&spawn, &test_err);
	assert_ok(rig.pid);
	attach_guest();
}

int rig_wait(void)
{
	int status = spawn_wait(rig.pid, &test_err);

	frontend_close(&rig.frontend);
	close_fd(&rig.link);
	buf_free(&rig.payload);
	return status;
}

/* In turn: as Linux 6.1 lays them out, as later kernels do, and split inside the header. */
void guest_post_buffers(unsigned count)
{
	const size_t len = PACKET_HEADER_LEN + RIG_RX_PAYLOAD;
	const size_t splits[] = { PACKET_HEADER_LEN, len, 7 };

	for (unsigned i = 0; i < count; i++) {
		size_t split = splits[rig.buffers_posted++ % ARRAY_LEN(splits)];
		struct frontend_buffer buffers[] = { { NULL, split }, { NULL, len - split } };

		frontend_add(&rig.frontend, RIG_RX, buffers, split < len ? 2 : 1);
	}
	frontend_kick(&rig.frontend, RIG_RX);
}

void guest_send_raw(const struct virtio_vsock_hdr *header, const void *data, size_t len)
{
	struct frontend_buffer buffers[] = { { header, sizeof(*header) }, { data, len } };

	frontend_call(&rig.frontend, RIG_TX, buffers, len > 0 ? 2 : 1, NULL);
}

struct virtio_vsock_hdr guest_header(const struct peer *peer, uint16_t op, size_t len)
{
	return (struct virtio_vsock_hdr){
		.src_cid = GUEST_CID,
		.dst_cid = PACKET_HOST_CID,
		.src_port = peer->ports.guest,
		.dst_port = peer->ports.host,
		.len = len,
		.type = VIRTIO_VSOCK_TYPE_STREAM,
		.op = op,
		.buf_alloc = peer->buf_alloc,
		.fwd_cnt = peer->fwd_cnt,
	};
}

void guest_send(const struct peer *peer, uint16_t op)
{
	struct virtio_vsock_hdr header = guest_header(peer, op, 0);

	guest_send_raw(&header, NULL, 0);
}

void guest_write(const struct peer *peer, const void *data, size_t len)
{
	struct virtio_vsock_hdr header = guest_header(peer, VIRTIO_VSOCK_OP_RW, len);

	guest_send_raw(&header, data, len);
}

void guest_shutdown(const struct peer *peer, uint32_t flags)
{
	struct virtio_vsock_hdr header = guest_header(peer, VIRTIO_VSOCK_OP_SHUTDOWN, 0);

	header.flags = flags;
	guest_send_raw(&header, NULL, 0);
}

bool guest_poll(struct packet *packet, int timeout_ms)
{
	struct virtio_vsock_hdr header;

	if (!frontend_wait(&rig.frontend, RIG_RX, &rig.payload, timeout_ms))
		return false;
	assert_true(rig.payload.len >= sizeof(header));
	memcpy(&header, rig.payload.data, sizeof(header));
	buf_consume(&rig.payload, sizeof(header));
	assert_int_equal(header.src_cid, PACKET_HOST_CID);
	assert_int_equal(header.dst_cid, GUEST_CID);
	assert_int_equal(header.type, VIRTIO_VSOCK_TYPE_STREAM);
	assert_int_equal(header.len, rig.payload.len);
	*packet = (struct packet){
		.ports = { .host = header.src_port, .guest = header.dst_port },
		.op = header.op,
		.flags = header.flags,
		.len = header.len,
		.buf_alloc = header.buf_alloc,
		.fwd_cnt = header.fwd_cnt,
	};
	guest_post_buffers(1);
	return true;
}

struct packet guest_next(void)
{
	struct packet packet = { 0 };

	assert_true(guest_poll(&packet, FRONTEND_TIMEOUT_MS));
	return packet;
}

struct packet guest_expect(const struct peer *peer, uint16_t op)
{
	struct packet packet = guest_next();

	/* Credit comes at moments that depend on the size of the host's socket buffers. */
	while (packet.op == VIRTIO_VSOCK_OP_CREDIT_UPDATE && op != packet.op)
		packet = guest_next();
	assert_int_equal(packet.op, op);
	assert_int_equal(packet.ports.guest, peer->ports.guest);
	assert_int_equal(packet.ports.host, peer->ports.host);
	return packet;
}

void guest_expect_silence(void)
{
	const struct peer nobody = { .ports = { UINT32_MAX, UINT32_MAX } };

	/* Twice, since a reset overtakes whatever else is due. */
	for (int i = 0; i < 2; i++) {
		guest_send(&nobody, VIRTIO_VSOCK_OP_CREDIT_REQUEST);
		guest_expect(&nobody, VIRTIO_VSOCK_OP_RST);
	}
}

struct peer guest_connect(uint32_t guest_port)
{
	struct peer peer = { .ports = { .host = 7, .guest = guest_port },
			     .buf_alloc = STREAM_WINDOW };

	guest_send(&peer, VIRTIO_VSOCK_OP_REQUEST);
	peer.sock = host_accept(peer.ports.host);
	assert_int_equal(guest_expect(&peer, VIRTIO_VSOCK_OP_RESPONSE).buf_alloc, STREAM_WINDOW);
	return peer;
}

int host_accept(uint32_t port)
{
	AUTO(msg_free) struct msg msg = { 0 };
	int sock = -1;

	assert_ok(channel_recv_fd(rig.link, &msg, &sock, FRONTEND_TIMEOUT_MS, &test_err));
	assert_int_equal(msg.type, VSOCK_STREAM);
	assert_int_equal(msg_get_u64(&msg, "port", 0), port);
	assert_true(sock >= 0);
	return sock;
}

int host_connect(uint32_t port)
{
	AUTO(msg_free) struct msg msg = { .type = VSOCK_STREAM };
	AUTO_FD int theirs = -1;
	int ours = -1;

	msg_add_u64(&msg, "port", port);
	assert_ok(channel_pair(&ours, &theirs, &test_err));
	assert_ok(channel_send_fd(rig.link, &msg, theirs, &test_err));
	return ours;
}

static ssize_t host_read(int sock, struct buf *out, size_t len)
{
	assert_return_code(clock_wait_fd(sock, POLLIN, clock_deadline(FRONTEND_TIMEOUT_MS)), errno);
	return fd_read_some(sock, out, len);
}

void host_expect(int sock, const void *data, size_t len)
{
	AUTO(buf_free) struct buf got = { 0 };

	while (got.len < len)
		assert_true(host_read(sock, &got, len - got.len) > 0);
	assert_true(memcmp(buf_str(&got), data, len) == 0);
}

void host_expect_eof(int sock)
{
	AUTO(buf_free) struct buf got = { 0 };

	assert_int_equal(host_read(sock, &got, 1), 0);
}
