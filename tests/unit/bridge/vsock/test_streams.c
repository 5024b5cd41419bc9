/* A stream's life: opening, refusal, each way of closing, and packets that break the rules. */
#include <sys/socket.h>

#include "common/os/file.h"
#include "common/wire/guest.h"
#include "tests/unit/bridge/vsock/rig.h"

#define NO_RECEIVING VIRTIO_VSOCK_SHUTDOWN_RCV
#define NO_SENDING VIRTIO_VSOCK_SHUTDOWN_SEND
#define CLOSED (NO_RECEIVING | NO_SENDING)

static void host_write(int sock, const char *text)
{
	assert_return_code(fd_write_all(sock, text, strlen(text)), errno);
}

static void guest_expect_text(const struct peer *peer, const char *text)
{
	guest_expect(peer, VIRTIO_VSOCK_OP_RW);
	assert_string_equal(buf_str(&rig.payload), text);
}

static void guest_expect_shutdown(const struct peer *peer, uint32_t flags)
{
	assert_int_equal(guest_expect(peer, VIRTIO_VSOCK_OP_SHUTDOWN).flags, flags);
}

static struct peer guest_take_request(int sock)
{
	struct packet request = guest_next();

	assert_int_equal(request.op, VIRTIO_VSOCK_OP_REQUEST);
	assert_int_equal(request.ports.guest, GUEST_PORT);
	return (struct peer){ .ports = request.ports, .buf_alloc = STREAM_WINDOW, .sock = sock };
}

static void reports_the_guests_cid(void **state)
{
	struct vhost_config config = { .len = sizeof(uint64_t) };

	(void)state;
	frontend_ask(&rig.frontend, VHOST_USER_GET_CONFIG, &config,
		     offsetof(struct vhost_config, data) + config.len);
	assert_memory_equal(config.data, &(uint64_t){ GUEST_CID }, config.len);
}

static void host_may_write_and_close_before_the_guest_accepts(void **state)
{
	struct peer peer = guest_take_request(host_connect(GUEST_PORT));

	(void)state;
	host_write(peer.sock, "early");
	close(peer.sock);
	guest_expect_silence();
	guest_send(&peer, VIRTIO_VSOCK_OP_RESPONSE);
	guest_expect_text(&peer, "early");
	guest_expect_shutdown(&peer, CLOSED);
}

static void guests_refusal_is_a_plain_eof(void **state)
{
	struct peer peer = guest_take_request(host_connect(GUEST_PORT));

	(void)state;
	host_write(peer.sock, "never read");
	guest_send(&peer, VIRTIO_VSOCK_OP_RST);
	guest_expect_silence();
	host_expect_eof(peer.sock);
	close(peer.sock);
}

static void hosts_refusal_lets_connect_return(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	close(peer.sock);
	guest_expect_shutdown(&peer, NO_SENDING);
	guest_expect_silence();
	guest_write(&peer, "x", 1);
	guest_expect_shutdown(&peer, CLOSED);
	guest_write(&peer, "x", 1);
	guest_expect(&peer, VIRTIO_VSOCK_OP_RST);
}

static void guest_half_closes(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	guest_write(&peer, "question", 8);
	guest_shutdown(&peer, NO_SENDING);
	host_expect(peer.sock, "question", 8);
	host_expect_eof(peer.sock);
	host_write(peer.sock, "answer");
	guest_expect_text(&peer, "answer");
	close(peer.sock);
	guest_expect_shutdown(&peer, CLOSED);
}

static void host_half_closes_then_closes(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	host_write(peer.sock, "question");
	shutdown(peer.sock, SHUT_WR);
	guest_expect_text(&peer, "question");
	guest_expect_shutdown(&peer, NO_SENDING);
	guest_write(&peer, "answer", 6);
	host_expect(peer.sock, "answer", 6);
	guest_expect_silence();
	close(peer.sock);
	guest_expect_shutdown(&peer, CLOSED);
}

static void guest_stops_receiving(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	guest_shutdown(&peer, NO_RECEIVING);
	assert_int_equal(write(peer.sock, "x", 1), -1);
	assert_int_equal(errno, EPIPE);
	guest_write(&peer, "still", 5);
	host_expect(peer.sock, "still", 5);
	close(peer.sock);
}

static void hosts_last_words_survive_its_unread_input(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	peer.buf_alloc = 0;
	guest_write(&peer, "never read", 10);
	host_write(peer.sock, "last words");
	close(peer.sock);
	guest_expect_silence();
	/* Just enough: the end of the stream takes no credit. */
	peer.buf_alloc = 10;
	guest_send(&peer, VIRTIO_VSOCK_OP_CREDIT_UPDATE);
	guest_expect_text(&peer, "last words");
	guest_expect_shutdown(&peer, CLOSED);
}

static void guests_last_words_survive_its_close(void **state)
{
	static char data[STREAM_WINDOW];
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = test_random(&seed, 256);
	for (int by_reset = 0; by_reset < 2; by_reset++) {
		struct peer peer = guest_connect(1000);

		/* Small writes fill a socket sooner, which leaves most of them to the backlog. */
		for (size_t at = 0; at < sizeof(data); at += 256)
			guest_write(&peer, data + at, 256);
		if (by_reset) {
			guest_send(&peer, VIRTIO_VSOCK_OP_RST);
		} else {
			guest_shutdown(&peer, CLOSED);
			guest_expect(&peer, VIRTIO_VSOCK_OP_RST);
		}
		guest_expect_silence();
		/* Its ports are free again at once. */
		close(guest_connect(1000).sock);
		guest_expect_shutdown(&peer, NO_SENDING);
		guest_send(&peer, VIRTIO_VSOCK_OP_RST);

		host_expect(peer.sock, data, sizeof(data));
		host_expect_eof(peer.sock);
		close(peer.sock);
	}
}

static void a_bad_packet_resets_its_stream(void **state)
{
	static const struct {
		uint16_t type;
		uint16_t op;
		uint32_t len;
	} cases[] = {
		{ VIRTIO_VSOCK_TYPE_SEQPACKET, VIRTIO_VSOCK_OP_RW, 4 },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_INVALID, 0 },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_CREDIT_REQUEST + 1, 0 },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_RW, 5 },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_RW, UINT32_MAX },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_CREDIT_UPDATE, 4 },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_REQUEST, 0 },
		{ VIRTIO_VSOCK_TYPE_STREAM, VIRTIO_VSOCK_OP_RESPONSE, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct peer peer = guest_connect(1000);
		struct virtio_vsock_hdr header = guest_header(&peer, cases[i].op, cases[i].len);

		header.type = cases[i].type;
		guest_send_raw(&header, "data", 4);
		guest_expect(&peer, VIRTIO_VSOCK_OP_RST);
		host_expect_eof(peer.sock);
		close(peer.sock);
	}
}

static void stray_packets_are_dropped(void **state)
{
	struct peer peer = guest_connect(1000);
	struct virtio_vsock_hdr header = guest_header(&peer, VIRTIO_VSOCK_OP_RW, 1);

	(void)state;
	frontend_call(&rig.frontend, RIG_TX, &(struct frontend_buffer){ &header, 43 }, 1, NULL);
	frontend_call(&rig.frontend, RIG_TX, &(struct frontend_buffer){ NULL, 64 }, 1, NULL);
	header.src_cid = GUEST_CID + 1;
	guest_send_raw(&header, "a", 1);
	header.src_cid = header.dst_cid = GUEST_CID;
	guest_send_raw(&header, "b", 1);
	guest_send(&(struct peer){ 0 }, VIRTIO_VSOCK_OP_RST);
	guest_expect_silence();
	guest_write(&peer, "c", 1);
	host_expect(peer.sock, "c", 1);
	close(peer.sock);
}

static void streams_outlive_a_pause_but_not_a_reset(void **state)
{
	struct peer peer = guest_connect(1000);

	(void)state;
	frontend_pause(&rig.frontend);
	host_write(peer.sock, "alive");
	guest_expect_text(&peer, "alive");
	frontend_reset(&rig.frontend);
	host_expect_eof(peer.sock);
	close(peer.sock);
	guest_post_buffers(RIG_RX_BUFFERS);
	close(guest_connect(1000).sock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(reports_the_guests_cid),
		rig_test(host_may_write_and_close_before_the_guest_accepts),
		rig_test(guests_refusal_is_a_plain_eof),
		rig_test(hosts_refusal_lets_connect_return),
		rig_test(guest_half_closes),
		rig_test(host_half_closes_then_closes),
		rig_test(guest_stops_receiving),
		rig_test(hosts_last_words_survive_its_unread_input),
		rig_test(guests_last_words_survive_its_close),
		rig_test(a_bad_packet_resets_its_stream),
		rig_test(stray_packets_are_dropped),
		rig_test(streams_outlive_a_pause_but_not_a_reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
