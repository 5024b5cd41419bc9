/*
 * QEMU's messages to a device on its real loop, with descriptors of the right and the wrong kinds,
 * while the guest fills its rings. Every buffer lies in the memory that is mapped by then, every
 * answer is well-formed, and no descriptor is left over.
 *
 * An input is a run of steps: a letter, a number, a length of 16 bits, and that many bytes.
 */
#include <fcntl.h>
#include <linux/virtio_config.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "bridge/vhost/state.h"
#include "common/os/file.h"
#include "tests/fuzz/fuzz.h"

#define QUEUES 2
#define MEMORY_LEN (16 << 10)
#define WRITE_UNIT 64
#define FDS_MAX (VHOST_REGIONS_MAX + 2)
#define TURNS_PER_STEP 3
#define POPS_MAX 600 /* a ring can be laid out so as to feed itself */

enum step {
	/* Each of these sends its bytes, with so many descriptors. */
	SEND_MEMORY = 'm',
	SEND_UNSEALED = 'u',
	SEND_EVENTFD = 'e',
	SEND_PIPE = 'p',

	WRITE_MEMORY = 'W', /* at so many WRITE_UNITs */
	KICK = 'K',
	LOOK_AGAIN = 'L', /* as if that queue's delay had passed */
};

struct rig {
	struct event_base *base;
	struct vhost_device *device;
	int qemu;
	int memory;
	int doorbell;
	int pops_left;
	struct buf answers;
};

/* The device's "listener" is one end of a socket pair, and this takes the C library's place. */
int accept_pair(int listener, void *name, void *len, int flags) __asm__("__wrap_accept4");

int accept_pair(int listener, void *name, void *len, int flags)
{
	(void)name;
	(void)len;
	(void)flags;
	return fcntl(listener, F_DUPFD_CLOEXEC, 0);
}

static bool is_mapped(const struct vhost_memory *memory, const struct iovec *piece)
{
	for (const struct vhost_mapping *at = memory->mappings;
	     at < memory->mappings + memory->count; at++) {
		uintptr_t offset = (uintptr_t)piece->iov_base - (uintptr_t)at->start;

		require(at->region.file_offset + at->region.len <= MEMORY_LEN);
		if (offset < at->region.len && piece->iov_len <= at->region.len - offset)
			return true;
	}
	return false;
}

static void check_buffers(const struct rig *rig, const struct vhost_buffers *buffers)
{
	for (size_t i = 0; i < buffers->count; i++)
		require(is_mapped(&rig->device->memory, &buffers->iov[i]));
}

static void on_kick(void *context, unsigned queue)
{
	static struct vhost_chain chain;
	struct rig *rig = context;
	char byte = 0;

	while (rig->pops_left-- > 0 && vhost_queue_pop(rig->device, queue, &chain)) {
		check_buffers(rig, &chain.readable);
		check_buffers(rig, &chain.writable);
		if (vhost_buffers_read(&chain.readable, &byte, 1) && byte == 'u') {
			vhost_queue_unpop(rig->device, queue);
			break;
		}
		vhost_queue_push(rig->device, queue, &chain,
				 vhost_buffers_write(&chain.writable, &byte, 1));
	}
	vhost_queue_notify(rig->device, queue);
}

static void on_reset(void *context)
{
	(void)context;
}

static int new_memory(int seals)
{
	int fd = memfd_create("guest", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	require(ftruncate(fd, MEMORY_LEN) == 0 && fcntl(fd, F_ADD_SEALS, seals) == 0);
	return fd;
}

static int new_descriptor(const struct rig *rig, uint8_t step)
{
	int ends[2];

	if (step == SEND_UNSEALED)
		return new_memory(0);
	if (step != SEND_PIPE)
		return dup(step == SEND_MEMORY ? rig->memory : rig->doorbell);
	require(pipe(ends) == 0);
	close(ends[1]);
	return ends[0];
}

static void send_bytes(const struct rig *rig, uint8_t step, size_t count, struct cursor bytes)
{
	AUTO_FD int fd = new_descriptor(rig, step);
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(FDS_MAX * sizeof(int))];
	} control = { .space = { 0 } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ (void *)bytes.at, bytes.left },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0,
	};

	control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	for (size_t i = 0; i < count; i++)
		memcpy(control.space + CMSG_LEN(i * sizeof(int)), &fd, sizeof(fd));
	sendmsg(rig->qemu, &message, MSG_NOSIGNAL);
}

static void take_step(struct rig *rig, struct cursor *input)
{
	uint8_t step = fuzz_u8(input);
	size_t number = fuzz_u8(input);
	struct cursor bytes = fuzz_bytes(input, fuzz_u16(input));
	struct event *recheck = &rig->device->queues[number % QUEUES].recheck;

	if (step == WRITE_MEMORY)
		require(pwrite(rig->memory, bytes.at,
			       MIN(bytes.left, MEMORY_LEN - number * WRITE_UNIT),
			       (off_t)(number * WRITE_UNIT)) >= 0);
	else if (step == KICK)
		eventfd_write(rig->doorbell, 1);
	else if (step != LOOK_AGAIN)
		send_bytes(rig, step, number % (FDS_MAX + 1), bytes);
	else if (event_pending(recheck, EV_TIMEOUT, NULL))
		event_active(recheck, EV_TIMEOUT, 0);
	for (int turn = 0; turn < TURNS_PER_STEP && !rig->device->has_failed; turn++)
		require(event_base_loop(rig->base, EVLOOP_ONCE | EVLOOP_NONBLOCK) >= 0);
	fd_read_some(rig->qemu, &rig->answers, MEMORY_LEN);
}

static void check_answers(struct cursor answers)
{
	while (answers.left > 0) {
		struct vhost_header header;
		struct cursor body;

		require(cursor_copy(&answers, &header, sizeof(header)));
		require(header.flags == (VHOST_USER_VERSION | VHOST_USER_REPLY));
		require(header.len == sizeof(uint64_t) || header.request == VHOST_USER_GET_CONFIG);
		require(cursor_bytes(&answers, header.len, &body));
	}
}

static void be_quiet(int severity, const char *message)
{
	(void)severity;
	(void)message;
}

void fuzz_one(struct cursor input)
{
	static const char config[] = "the configuration";
	static const struct vhost_ops ops = {
		.queue_count = QUEUES,
		.config = config,
		.config_len = sizeof(config),
		.on_kick = on_kick,
		.on_reset = on_reset,
	};
	size_t open_fds = fuzz_open_fds();
	struct rig rig = {
		.base = event_base_new(),
		.memory = new_memory(F_SEAL_SHRINK),
		.doorbell = eventfd(0, EFD_NONBLOCK),
		.pops_left = POPS_MAX,
	};
	struct err err;
	int ends[2];

	event_set_log_callback(be_quiet);
	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	rig.qemu = ends[0];
	rig.device = vhost_device_new(rig.base, ends[1], &ops, &rig);
	while (input.left > 0 && !rig.device->has_failed)
		take_step(&rig, &input);
	close(rig.qemu);
	if (vhost_device_run(rig.device, &err) < 0)
		require(*err.text && fuzz_is_printable(err.text, ""));
	check_answers(cursor_over(rig.answers.data, rig.answers.len));

	vhost_device_free(rig.device);
	event_base_free(rig.base);
	buf_free(&rig.answers);
	close(rig.memory);
	close(rig.doorbell);
	require(fuzz_open_fds() == open_fds);
}

static void add_step(struct buf *seed, enum step step, uint8_t number, const void *data, size_t len)
{
	buf_append(seed, (uint8_t[]){ step, number, len & 0xff, len >> 8 }, 4);
	buf_append(seed, data, len);
}

static void add_request(struct buf *seed, enum vhost_request request, const void *body, size_t len)
{
	bool is_table = request == VHOST_USER_SET_MEM_TABLE;
	bool has_fd = is_table || request == VHOST_USER_SET_VRING_KICK ||
		      request == VHOST_USER_SET_VRING_CALL;
	struct vhost_header header = { request, VHOST_USER_VERSION | VHOST_USER_NEED_REPLY, len };
	AUTO(buf_free) struct buf message = { 0 };

	buf_append(&message, &header, sizeof(header));
	buf_append(&message, body, len);
	add_step(seed, is_table ? SEND_MEMORY : SEND_EVENTFD, has_fd, message.data, message.len);
}

/* A queue's state is a number too, with the value in its upper half. */
static void add_number(struct buf *seed, enum vhost_request request, uint64_t number)
{
	add_request(seed, request, &number, sizeof(number));
}

/* A driver starts queue 0 and uses it; then the memory is mapped again, and the device reset. */
static void add_session(uint64_t features)
{
	const struct vhost_memory_table table = { 1, 0, { { 0, MEMORY_LEN, 1 << 20, 0 } } };
	const size_t table_len = offsetof(struct vhost_memory_table, regions[1]);
	const struct vhost_queue_addresses addresses = { .desc = 1 << 20,
							 .avail = (1 << 20) + 2 * WRITE_UNIT,
							 .used = (1 << 20) + 4 * WRITE_UNIT };
	const struct vring_desc chain[] = { { 1024, 8, VRING_DESC_F_NEXT, 1 },
					    { 2048, 8, VRING_DESC_F_WRITE, 0 } };
	AUTO(buf_free) struct buf seed = { 0 };

	add_request(&seed, VHOST_USER_GET_FEATURES, NULL, 0);
	add_request(&seed, VHOST_USER_GET_PROTOCOL_FEATURES, NULL, 0);
	add_request(&seed, VHOST_USER_GET_QUEUE_NUM, NULL, 0);
	add_request(&seed, VHOST_USER_GET_CONFIG, (uint32_t[]){ 2, 4, 0, 0 }, 4 * sizeof(uint32_t));
	add_number(&seed, VHOST_USER_SET_FEATURES, features | VHOST_BIT(VIRTIO_F_VERSION_1));
	add_request(&seed, VHOST_USER_SET_MEM_TABLE, &table, table_len);
	add_number(&seed, VHOST_USER_SET_VRING_NUM, UINT64_C(8) << 32);
	add_request(&seed, VHOST_USER_SET_VRING_ADDR, &addresses, sizeof(addresses));
	add_number(&seed, VHOST_USER_SET_VRING_KICK, 0);
	add_number(&seed, VHOST_USER_SET_VRING_CALL, 0);
	add_number(&seed, VHOST_USER_SET_VRING_ENABLE, UINT64_C(1) << 32);
	add_step(&seed, WRITE_MEMORY, 0, chain, sizeof(chain));
	for (uint16_t count = 1; count <= 2; count++) {
		add_step(&seed, WRITE_MEMORY, 2, (uint16_t[]){ 0, count }, 2 * sizeof(count));
		add_step(&seed, count == 1 ? KICK : LOOK_AGAIN, 0, NULL, 0);
		add_request(&seed, VHOST_USER_SET_MEM_TABLE, &table, table_len);
	}
	add_number(&seed, VHOST_USER_GET_VRING_BASE, 0);
	add_number(&seed, VHOST_USER_SET_VRING_BASE, 0);
	add_number(&seed, VHOST_USER_SET_VRING_KICK, 0);
	fuzz_seed(seed.data, seed.len);
}

void fuzz_make_seeds(void)
{
	add_session(0);
	add_session(VHOST_BIT(VHOST_USER_F_PROTOCOL_FEATURES) | VHOST_BIT(VIRTIO_RING_F_EVENT_IDX));
}
