/* Streams under load: credit, fairness, limits and bulk. */
#include <sys/resource.h>
#include <sys/socket.h>

#include "bridge/vsock/table.h"
#include "bridge/vsock/worker.h"
#include "common/limits/limits.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "tests/unit/bridge/vsock/rig.h"

#define BULK_LEN ((size_t)8 << 20)

static char bulk[BULK_LEN];

static uint32_t ask_forwarded(const struct peer *peer)
{
	guest_expect_silence();
	guest_send(peer, VIRTIO_VSOCK_OP_CREDIT_REQUEST);
	return guest_expect(peer, VIRTIO_VSOCK_OP_CREDIT_UPDATE).fwd_cnt;
}

/* Writes until there is no more credit to be had, and returns how much that took. */
static uint32_t guest_fill(const struct peer *peer)
{
	uint32_t sent = 0;
	uint32_t credit;

	while ((credit = ask_forwarded(peer) + STREAM_WINDOW - sent) > 0) {
		guest_write(peer, bulk + sent, credit);
		sent += credit;
	}
	return sent;
}

static void a_stalled_stream_stalls_no_other(void **state)
{
	struct peer stalled = guest_connect(1000);
	struct peer other = guest_connect(1001);
	uint32_t sent;

	(void)state;
	stalled.buf_alloc = 0;
	sent = guest_fill(&stalled);
	assert_true(send(stalled.sock, bulk, BULK_LEN, MSG_DONTWAIT) > 0);

	guest_write(&other, "ping", 4);
	host_expect(other.sock, "ping", 4);
	assert_int_equal(write(other.sock, "pong", 4), 4);
	guest_expect(&other, VIRTIO_VSOCK_OP_RW);

	host_expect(stalled.sock, bulk, sent);
	guest_expect(&stalled, VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	close(stalled.sock);
	close(other.sock);
}

static void a_byte_beyond_credit_resets(void **state)
{
	struct peer peer = guest_connect(1000);
	uint32_t sent = guest_fill(&peer);

	(void)state;
	guest_write(&peer, "x", 1);
	guest_expect(&peer, VIRTIO_VSOCK_OP_RST);
	host_expect(peer.sock, bulk, sent);
	host_expect_eof(peer.sock);
	close(peer.sock);
}

static void claiming_unsent_bytes_gives_no_credit(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	peer.fwd_cnt = 1;
	guest_send(&peer, VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	assert_int_equal(write(peer.sock, "x", 1), 1);
	guest_expect_silence();
	close(peer.sock);
}

static void a_window_that_shrinks_gives_no_credit(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	assert_int_equal(write(peer.sock, "ab", 2), 2);
	assert_int_equal(guest_expect(&peer, VIRTIO_VSOCK_OP_RW).len, 2);
	peer.buf_alloc = 1;
	guest_send(&peer, VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	assert_int_equal(write(peer.sock, "cd", 2), 2);
	guest_expect_silence();

	peer.fwd_cnt = 2;
	guest_send(&peer, VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	assert_int_equal(guest_expect(&peer, VIRTIO_VSOCK_OP_RW).len, 1);
	close(peer.sock);
}

static void a_huge_window_does_not_widen_ours(void **state)
{
	struct peer peer = guest_connect(1000);
	uint32_t sent;

	(void)state;
	peer.buf_alloc = UINT32_MAX;
	sent = guest_fill(&peer);
	guest_write(&peer, "x", 1);
	guest_expect(&peer, VIRTIO_VSOCK_OP_RST);
	host_expect(peer.sock, bulk, sent);
	host_expect_eof(peer.sock);
	close(peer.sock);
}

static void a_flood_of_credit_requests_queues_nothing(void **state)
{
	struct peer peer = guest_connect(1000);
	int updates = 0;

	(void)state;
	for (int i = 0; i < 100 * RIG_RX_BUFFERS; i++)
		guest_send(&peer, VIRTIO_VSOCK_OP_CREDIT_REQUEST);
	close(host_connect(1));
	while (guest_next().op == VIRTIO_VSOCK_OP_CREDIT_UPDATE)
		updates++;
	assert_in_range(updates, 1, RIG_RX_BUFFERS + 1);
	close(peer.sock);
}

static void streams_take_turns(void **state)
{
	struct peer peers[] = { guest_connect(0), guest_connect(1) };
	int packets[2] = { 0 };

	(void)state;
	for (int i = 0; i < 2; i++)
		assert_int_equal(write(peers[i].sock, bulk, 32 * RIG_RX_PAYLOAD),
				 32 * RIG_RX_PAYLOAD);
	/* The first may have taken every buffer before the second had anything to say. */
	guest_send(&peers[1], VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	for (int i = 0; i < RIG_RX_BUFFERS; i++)
		guest_next();
	for (int i = 0; i < RIG_RX_BUFFERS; i++)
		packets[guest_next().ports.guest != 0]++;
	assert_in_range(packets[1], RIG_RX_BUFFERS / 2 - 1, RIG_RX_BUFFERS / 2 + 1);
	close(peers[0].sock);
	close(peers[1].sock);
}

/* The host echoes. Sizes are random, and the guest's window is small and odd. */
static void bulk_data_comes_back_whole(void **state)
{
	struct peer peer = guest_connect(1000);
	AUTO(buf_free) struct buf echo = { 0 };
	int64_t deadline = clock_deadline(3 * FRONTEND_TIMEOUT_MS);
	uint32_t sent = 0, host_forwarded = 0;
	uint64_t seed = 2;

	(void)state;
	assert_return_code(fd_set_nonblocking(peer.sock), errno);
	peer.buf_alloc = 50001;
	while (peer.fwd_cnt < BULK_LEN) {
		size_t room = MIN(BULK_LEN, host_forwarded + STREAM_WINDOW) - sent;
		size_t wanted = 1 + test_random(&seed, PACKET_PAYLOAD_MAX);
		uint32_t unacknowledged = 0;
		struct packet packet;
		ssize_t n;

		assert_true(clock_left_ms(deadline) > 0);
		guest_write(&peer, bulk + sent, MIN(room, wanted));
		sent += MIN(room, wanted);
		fd_read_some(peer.sock, &echo, 1 + test_random(&seed, PACKET_PAYLOAD_MAX / 2));
		n = write(peer.sock, buf_str(&echo), echo.len);
		buf_consume(&echo, MAX(n, 0));
		while (guest_poll(&packet, 0)) {
			assert_true(memcmp(rig.payload.data, bulk + peer.fwd_cnt, packet.len) == 0);
			host_forwarded = packet.fwd_cnt;
			peer.fwd_cnt += packet.len;
			unacknowledged += packet.len;
		}
		assert_true(unacknowledged <= peer.buf_alloc);
	}
	close(peer.sock);
}

static void a_flood_of_resets_is_bounded(void **state)
{
	struct packet packet;
	int resets = 0;

	(void)state;
	for (uint32_t port = 0; port < 2 * WORKER_RESETS_MAX; port++)
		guest_send(&(struct peer){ .ports.guest = port }, VIRTIO_VSOCK_OP_RW);
	/* Resets go first, so this request marks their end. */
	close(host_connect(1));
	for (packet = guest_next(); packet.op == VIRTIO_VSOCK_OP_RST; packet = guest_next())
		resets++;
	assert_int_equal(resets, WORKER_RESETS_MAX + RIG_RX_BUFFERS);
}

/* Opens streams up to each side's limit, all before the supervisor takes any. */
static void check_limits(uint32_t streams_max)
{
	uint32_t guest_max = streams_max - streams_max / TABLE_HOST_FRACTION;
	AUTO_FREE int *socks = xcalloc(streams_max + 1, sizeof(*socks));
	struct peer peer = { .ports.host = 7, .buf_alloc = STREAM_WINDOW };
	uint32_t answers[VIRTIO_VSOCK_OP_RST + 1] = { 0 };

	for (peer.ports.guest = 0; peer.ports.guest <= guest_max; peer.ports.guest++)
		guest_send(&peer, VIRTIO_VSOCK_OP_REQUEST);
	for (uint32_t i = 0; i <= streams_max; i++)
		socks[i] = i < guest_max ? host_accept(7) : host_connect(1);
	host_expect_eof(socks[streams_max]);
	for (uint32_t i = 0; i <= streams_max; i++)
		answers[guest_next().op % ARRAY_LEN(answers)]++;
	assert_int_equal(answers[VIRTIO_VSOCK_OP_RESPONSE], guest_max);
	assert_int_equal(answers[VIRTIO_VSOCK_OP_REQUEST], streams_max - guest_max);
	assert_int_equal(answers[VIRTIO_VSOCK_OP_RST], 1);

	for (uint32_t i = 0; i < guest_max; i++) {
		peer.ports.guest = i;
		guest_write(&peer, &i, sizeof(i));
		guest_send(&peer, VIRTIO_VSOCK_OP_RST);
		host_expect(socks[i], &i, sizeof(i));
	}
	for (uint32_t i = 0; i <= streams_max; i++)
		close(socks[i]);
	close(guest_connect(0).sock);
}

static void holds_many_streams(void **state)
{
	struct rlimit limit;

	(void)state;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur < 2 * limit_get(LIMIT_STREAMS))
		skip();
	check_limits(limit_get(LIMIT_STREAMS));
}

static void program_fits_its_descriptors_and_ends_with_the_link(void **state)
{
	(void)state;
	rig_start_program(WORKER_SPARE_FDS + 64);
	check_limits(64);
	close_fd(&rig.link);
	assert_int_equal(rig_wait(), 0);
}

static void program_fails_on_a_corrupt_queue(void **state)
{
	static const struct vring_desc corrupt[] = {
		{ .len = 1, .flags = VRING_DESC_F_NEXT, .next = 0 },
		{ .len = 1, .flags = VRING_DESC_F_NEXT, .next = FRONTEND_RING_SIZE },
		{ .addr = UINT64_C(1) << 40, .len = PACKET_HEADER_LEN },
		{ .addr = UINT64_MAX, .len = PACKET_HEADER_LEN },
		{ .len = UINT32_MAX },
		{ .addr = UINT64_C(1) << 40, .len = 16, .flags = VRING_DESC_F_INDIRECT },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(corrupt); i++) {
		rig_start_program(WORKER_SPARE_FDS + 64);
		rig.frontend.queues[RIG_TX].desc[0] = corrupt[i];
		frontend_offer(&rig.frontend, RIG_TX, 0);
		frontend_kick(&rig.frontend, RIG_TX);
		assert_int_equal(rig_wait(), 1);
	}
}

static int set_up_all(void **state)
{
	struct rlimit limit = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < BULK_LEN; i++)
		bulk[i] = test_random(&seed, 256);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_stalled_stream_stalls_no_other),
		rig_test(a_byte_beyond_credit_resets),
		rig_test(claiming_unsent_bytes_gives_no_credit),
		rig_test(a_window_that_shrinks_gives_no_credit),
		rig_test(a_huge_window_does_not_widen_ours),
		rig_test(a_flood_of_credit_requests_queues_nothing),
		rig_test(streams_take_turns),
		rig_test(bulk_data_comes_back_whole),
		rig_test(a_flood_of_resets_is_bounded),
		rig_test(holds_many_streams),
		scratch_test(program_fits_its_descriptors_and_ends_with_the_link),
		scratch_test(program_fails_on_a_corrupt_queue),
	};

	return cmocka_run_group_tests(tests, set_up_all, NULL);
}
