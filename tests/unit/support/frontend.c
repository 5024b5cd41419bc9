#include "tests/unit/support/frontend.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "common/os/clock.h"
#include "tests/unit/support/test.h"

/* Each queue has a slot for its rings, then one for each chain. Only what is touched is real. */
#define SLOT_LEN ((size_t)FRONTEND_CHAIN_BYTES + FRONTEND_CHAIN_BUFFERS * sizeof(struct vring_desc))
#define QUEUE_LEN ((FRONTEND_RING_SIZE + 1) * SLOT_LEN)
#define MEMORY_LEN (FRONTEND_QUEUES_MAX * QUEUE_LEN)
#define RING_PART_LEN ((size_t)4096)

static struct sockaddr_un address_of(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	assert_in_range(strlen(path), 1, sizeof(address.sun_path) - 1);
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return address;
}

int frontend_listen(const char *path)
{
	struct sockaddr_un address = address_of(path);
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_return_code(bind(listener, (struct sockaddr *)&address, sizeof(address)), errno);
	assert_return_code(listen(listener, 1), errno);
	return listener;
}

void frontend_send(struct frontend *frontend, uint32_t request, const void *body, size_t len,
		   int fd)
{
	struct vhost_header header = { request, VHOST_USER_VERSION, len };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, len } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_LEN(parts) };
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(fd))];
	} control = { .space = { 0 } };

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	assert_int_equal(sendmsg(frontend->sock, &message, 0), sizeof(header) + len);
}

static void recv_answer(struct frontend *frontend, uint32_t request, void *body, size_t len)
{
	int64_t deadline = clock_deadline(FRONTEND_TIMEOUT_MS);
	struct vhost_header header = { 0 };
	struct iovec parts[] = { { &header, sizeof(header) }, { body, len } };

	assert_return_code(clock_wait_fd(frontend->sock, POLLIN, deadline), errno);
	assert_int_equal(readv(frontend->sock, parts, ARRAY_LEN(parts)), sizeof(header) + len);
	assert_int_equal(header.request, request);
	assert_int_equal(header.flags, VHOST_USER_VERSION | VHOST_USER_REPLY);
	assert_int_equal(header.len, len);
}

void frontend_ask(struct frontend *frontend, uint32_t request, void *body, size_t len)
{
	frontend_send(frontend, request, body, len, -1);
	recv_answer(frontend, request, body, len);
}

static uint64_t get_features(struct frontend *frontend)
{
	uint64_t features = 0;

	frontend_send(frontend, VHOST_USER_GET_FEATURES, NULL, 0, -1);
	recv_answer(frontend, VHOST_USER_GET_FEATURES, &features, sizeof(features));
	return features;
}

static void send_number(struct frontend *frontend, uint32_t request, uint64_t number, int fd)
{
	frontend_send(frontend, request, &number, sizeof(number), fd);
}

static void send_state(struct frontend *frontend, uint32_t request, unsigned queue, uint32_t value)
{
	struct vhost_queue_state state = { queue, value };

	frontend_send(frontend, request, &state, sizeof(state), -1);
}

static void start_device(struct frontend *frontend, const uint16_t *bases)
{
	struct vhost_memory_table table = {
		.count = 1,
		.regions = { { .len = MEMORY_LEN, .qemu_addr = (uintptr_t)frontend->memory } },
	};

	send_number(frontend, VHOST_USER_SET_FEATURES, get_features(frontend), -1);
	frontend_send(frontend, VHOST_USER_SET_MEM_TABLE, &table,
		      offsetof(struct vhost_memory_table, regions[1]), frontend->memory_fd);
	for (unsigned i = 0; i < frontend->queue_count; i++) {
		const struct frontend_queue *queue = &frontend->queues[i];
		struct vhost_queue_addresses addresses = {
			.queue = i,
			.desc = (uintptr_t)queue->desc,
			.avail = (uintptr_t)queue->avail,
			.used = (uintptr_t)queue->used,
		};

		send_state(frontend, VHOST_USER_SET_VRING_NUM, i, FRONTEND_RING_SIZE);
		send_state(frontend, VHOST_USER_SET_VRING_BASE, i, bases[i]);
		frontend_send(frontend, VHOST_USER_SET_VRING_ADDR, &addresses, sizeof(addresses),
			      -1);
		send_number(frontend, VHOST_USER_SET_VRING_CALL, i, queue->call_fd);
		send_number(frontend, VHOST_USER_SET_VRING_KICK, i, queue->kick_fd);
	}
	for (unsigned i = 0; i < frontend->queue_count; i++)
		send_state(frontend, VHOST_USER_SET_VRING_ENABLE, i, 1);
	/* Once this is answered, all of the above has been done. */
	get_features(frontend);
}

static void stop_device(struct frontend *frontend, uint16_t *bases)
{
	for (unsigned i = 0; i < frontend->queue_count; i++) {
		struct vhost_queue_state state = { .queue = i };

		send_state(frontend, VHOST_USER_SET_VRING_ENABLE, i, 0);
		frontend_ask(frontend, VHOST_USER_GET_VRING_BASE, &state, sizeof(state));
		bases[i] = state.value;
	}
}

static void start_afresh(struct frontend *frontend)
{
	for (unsigned i = 0; i < frontend->queue_count; i++) {
		struct frontend_queue *queue = &frontend->queues[i];
		char *rings = memset(frontend->memory + i * QUEUE_LEN, 0, 3 * RING_PART_LEN);

		*queue = (struct frontend_queue){
			.desc = (void *)rings,
			.avail = (void *)(rings + RING_PART_LEN),
			.used = (void *)(rings + 2 * RING_PART_LEN),
			.kick_fd = queue->kick_fd,
			.call_fd = queue->call_fd,
		};
	}
	start_device(frontend, (uint16_t[FRONTEND_QUEUES_MAX]){ 0 });
}

void frontend_open(struct frontend *frontend, const char *path, unsigned queue_count)
{
	struct sockaddr_un address = address_of(path);
	int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int memory_fd = memfd_create("guest", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	assert_in_range(queue_count, 1, FRONTEND_QUEUES_MAX);
	assert_return_code(connect(sock, (struct sockaddr *)&address, sizeof(address)), errno);
	assert_return_code(ftruncate(memory_fd, MEMORY_LEN), errno);
	assert_return_code(fcntl(memory_fd, F_ADD_SEALS, F_SEAL_SHRINK), errno);
	*frontend = (struct frontend){
		.sock = sock,
		.memory_fd = memory_fd,
		.memory = mmap(NULL, MEMORY_LEN, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0),
		.queue_count = queue_count,
	};
	assert_ptr_not_equal(frontend->memory, MAP_FAILED);
	for (unsigned i = 0; i < queue_count; i++) {
		frontend->queues[i].kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		frontend->queues[i].call_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	}
	frontend_send(frontend, VHOST_USER_SET_OWNER, NULL, 0, -1);
	start_afresh(frontend);
}

void frontend_close(struct frontend *frontend)
{
	if (!frontend->memory)
		return;
	close_fd(&frontend->sock);
	close_fd(&frontend->memory_fd);
	for (unsigned i = 0; i < frontend->queue_count; i++) {
		close_fd(&frontend->queues[i].kick_fd);
		close_fd(&frontend->queues[i].call_fd);
	}
	munmap(take_ptr(&frontend->memory), MEMORY_LEN);
}

void frontend_reset(struct frontend *frontend)
{
	uint16_t bases[FRONTEND_QUEUES_MAX] = { 0 };

	stop_device(frontend, bases);
	start_afresh(frontend);
}

void frontend_pause(struct frontend *frontend)
{
	uint16_t bases[FRONTEND_QUEUES_MAX] = { 0 };

	stop_device(frontend, bases);
	start_device(frontend, bases);
}

void frontend_offer(struct frontend *frontend, unsigned queue, uint16_t head)
{
	struct vring_avail *avail = frontend->queues[queue].avail;

	avail->ring[avail->idx % FRONTEND_RING_SIZE] = head;
	__atomic_store_n(&avail->idx, avail->idx + 1, __ATOMIC_RELEASE);
}

static uint16_t free_head(const struct frontend_queue *queue)
{
	uint16_t head = 0;

	while (head < FRONTEND_RING_SIZE && queue->written_at[head])
		head++;
	assert_in_range(head, 0, FRONTEND_RING_SIZE - 1);
	return head % FRONTEND_RING_SIZE;
}

uint16_t frontend_add(struct frontend *frontend, unsigned queue,
		      const struct frontend_buffer *buffers, size_t count)
{
	struct frontend_queue *target = &frontend->queues[queue];
	uint16_t head = free_head(target);
	size_t addr = queue * QUEUE_LEN + (head + 1) * SLOT_LEN;
	size_t table_addr = addr + FRONTEND_CHAIN_BYTES;
	struct vring_desc *table = (void *)(frontend->memory + table_addr);
	struct vring_desc indirect = {
		.addr = table_addr,
		.len = count * sizeof(*table),
		.flags = VRING_DESC_F_INDIRECT,
	};

	assert_in_range(count, 1, FRONTEND_CHAIN_BUFFERS);
	target->written_at[head] = frontend->memory + addr;
	for (size_t i = 0; i < count; i++) {
		assert_true(buffers[i].len <= table_addr - addr);
		table[i] = (struct vring_desc){
			.addr = addr,
			.len = buffers[i].len,
			.flags = (buffers[i].data ? 0 : VRING_DESC_F_WRITE) |
				 (i + 1 < count ? VRING_DESC_F_NEXT : 0),
			.next = i + 1,
		};
		if (buffers[i].data)
			target->written_at[head] =
				mempcpy(frontend->memory + addr, buffers[i].data, buffers[i].len);
		addr += buffers[i].len;
	}
	target->desc[head] = count == 1 ? table[0] : indirect;
	frontend_offer(frontend, queue, head);
	return head;
}

void frontend_kick(struct frontend *frontend, unsigned queue)
{
	struct frontend_queue *target = &frontend->queues[queue];
	const uint16_t *event = (uint16_t *)&target->used->ring[FRONTEND_RING_SIZE];

	atomic_thread_fence(memory_order_seq_cst);
	if (vring_need_event(__atomic_load_n(event, __ATOMIC_RELAXED), target->avail->idx,
			     target->kicked_at))
		assert_return_code(eventfd_write(target->kick_fd, 1), errno);
	target->kicked_at = target->avail->idx;
}

static bool await_used(struct frontend_queue *queue, int timeout_ms)
{
	int64_t deadline = clock_deadline(timeout_ms);
	eventfd_t calls;

	__atomic_store_n(&queue->avail->ring[FRONTEND_RING_SIZE], queue->next_used,
			 __ATOMIC_RELAXED);
	atomic_thread_fence(memory_order_seq_cst);
	while (__atomic_load_n(&queue->used->idx, __ATOMIC_ACQUIRE) == queue->next_used) {
		if (clock_wait_fd(queue->call_fd, POLLIN, deadline) < 0)
			return false;
		eventfd_read(queue->call_fd, &calls);
	}
	return true;
}

bool frontend_wait(struct frontend *frontend, unsigned queue, struct buf *written, int timeout_ms)
{
	struct frontend_queue *source = &frontend->queues[queue];
	struct vring_used_elem used;

	if (!await_used(source, timeout_ms))
		return false;
	used = source->used->ring[source->next_used++ % FRONTEND_RING_SIZE];
	assert_in_range(used.id, 0, FRONTEND_RING_SIZE - 1);
	assert_non_null(source->written_at[used.id]);
	assert_in_range(used.len, 0, FRONTEND_CHAIN_BYTES);
	if (written) {
		buf_truncate(written, 0);
		buf_append(written, source->written_at[used.id], used.len);
	}
	source->written_at[used.id] = NULL;
	return true;
}

void frontend_call(struct frontend *frontend, unsigned queue, const struct frontend_buffer *buffers,
		   size_t count, struct buf *written)
{
	frontend_add(frontend, queue, buffers, count);
	frontend_kick(frontend, queue);
	assert_true(frontend_wait(frontend, queue, written, FRONTEND_TIMEOUT_MS));
}
