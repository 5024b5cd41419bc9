/* Rings and buffers, in a small guest memory of two regions that adjoin only for the guest. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "bridge/vhost/ring.h"
#include "tests/unit/support/test.h"

#define NEXT VRING_DESC_F_NEXT
#define WRITE VRING_DESC_F_WRITE
#define INDIRECT VRING_DESC_F_INDIRECT

enum {
	SIZE = 8,
	/* Guest addresses. QEMU's are the same. */
	START = 0x10000,
	AVAIL = START + 0x100,
	USED = START + 0x200,
	TABLE = START + 0x300,
	DATA = START + 0x400,
	REGION_LEN = 0x8000,
	EDGE = START + REGION_LEN,
	END = EDGE + REGION_LEN,
};

static struct vhost_memory memory;
static struct vhost_ring ring;
static struct vhost_chain chain;

static int sealed_memfd(size_t len)
{
	int fd = memfd_create("guest", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	assert_return_code(ftruncate(fd, len), errno);
	assert_return_code(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), errno);
	return fd;
}

static void *at(uint64_t addr)
{
	return vhost_memory_at_guest(&memory, addr, 1).iov_base;
}

static int set_up(void **state)
{
	AUTO_FD int fd = sealed_memfd(END);

	(void)state;
	assert_ok(vhost_memory_add(&memory, &(struct vhost_region){ START, REGION_LEN, START, 0 },
				   fd, &test_err));
	assert_ok(vhost_memory_add(&memory, &(struct vhost_region){ EDGE, REGION_LEN, EDGE, START },
				   fd, &test_err));
	ring = (struct vhost_ring){
		.size = SIZE,
		.addresses = { .desc = START, .avail = AVAIL, .used = USED },
		.has_event_idx = true,
	};
	return vhost_ring_attach(&ring, &memory, &test_err);
}

static int tear_down(void **state)
{
	(void)state;
	vhost_memory_free(&memory);
	return 0;
}

static int pop(uint16_t head)
{
	ring.avail->ring[ring.next_avail % SIZE] = head;
	ring.avail->idx = ring.next_avail + 1;
	return vhost_ring_pop(&ring, &chain, &test_err);
}

static void reads_and_writes_across_buffers(void **state)
{
	const struct vring_desc direct[] = {
		{ DATA, 2, NEXT, 1 },
		{ TABLE + 1, 4 * sizeof(struct vring_desc), INDIRECT, 0 },
	};
	const struct vring_desc indirect[] = {
		{ DATA + 8, 3, NEXT, 2 },
		{ EDGE - 2, 5, WRITE | NEXT, 3 },
		{ 0, 0, NEXT, 1 },
		{ END - 1, 1, WRITE, 0 },
	};
	struct iovec first[VHOST_CHAIN_MAX];
	char text[6] = "";

	(void)state;
	memcpy(at(START), direct, sizeof(direct));
	memcpy(at(TABLE + 1), indirect, sizeof(indirect));
	memcpy(at(DATA), "he......llo", sizeof("he......llo"));
	assert_int_equal(pop(0), 1);
	assert_false(vhost_buffers_read(&chain.readable, text, 6));
	assert_true(vhost_buffers_read(&chain.readable, text, 5));
	assert_string_equal(text, "hello");

	assert_int_equal(chain.writable.count, 3);
	assert_int_equal(vhost_buffers_peek(&chain.writable, 3, first), 2);
	assert_int_equal(first[1].iov_len, 1);
	assert_false(vhost_buffers_skip(&chain.writable, 7));
	assert_true(vhost_buffers_skip(&chain.writable, 1));
	assert_false(vhost_buffers_write(&chain.writable, "world!", 6));
	assert_true(vhost_buffers_write(&chain.writable, "world", 5));
	assert_memory_equal(at(EDGE - 1), "w", 1);
	assert_memory_equal(at(EDGE), "orl", 3);
	assert_memory_equal(at(END - 1), "d", 1);
}

static void refuses_malformed_chains(void **state)
{
	static const struct {
		struct vring_desc desc[2];
		const char *error;
	} cases[] = {
		{ { { DATA, 1, NEXT, 0 } }, "loops" },
		{ { { DATA, 0, NEXT, 1 }, { DATA, 0, NEXT, 0 } }, "loops" },
		{ { { DATA, 1, NEXT, SIZE } }, "beyond its table" },
		{ { { START - 1, 2, 0, 0 } }, "outside" },
		{ { { END - 1, 2, 0, 0 } }, "outside" },
		{ { { UINT64_MAX, START + 2, 0, 0 } }, "outside" },
		{ { { DATA, 1, NEXT, 1 }, { DATA, UINT32_MAX, 0, 0 } }, "4 GiB" },
		{ { { DATA, 1, WRITE | NEXT, 1 }, { DATA, 1, 0, 0 } }, "follows a writable" },
		{ { { START, 16, INDIRECT, 0 } }, "nested" },
		{ { { TABLE, 16, INDIRECT | NEXT, 1 } }, "does not end" },
		{ { { TABLE, 0, INDIRECT, 0 } }, "length of 0" },
		{ { { TABLE, 17, INDIRECT, 0 } }, "length of 17" },
		{ { { END - 16, 32, INDIRECT, 0 } }, "outside" },
		{ { { START + 16, 16, INDIRECT, 0 }, { DATA, 1, NEXT, 1 } }, "beyond its table" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		memcpy(at(START), cases[i].desc, sizeof(cases[i].desc));
		assert_fails(pop(0), cases[i].error);
	}
	assert_fails(pop(SIZE), "beyond its table");
	ring.avail->idx = SIZE + 1;
	assert_fails(vhost_ring_pop(&ring, &chain, &test_err), "9 chains are offered");
}

static void refuses_misplaced_rings(void **state)
{
	static const struct vhost_queue_addresses places[] = {
		{ .desc = START + 8, .avail = AVAIL, .used = USED },
		{ .desc = START, .avail = AVAIL + 1, .used = USED },
		{ .desc = START, .avail = AVAIL, .used = USED + 2 },
		{ .desc = EDGE - 16, .avail = AVAIL, .used = USED },
		{ .desc = START, .avail = END - 4 - 2 * SIZE, .used = USED },
		{ .desc = START, .avail = AVAIL, .used = END - 4 - 8 * SIZE },
		{ .desc = UINT64_MAX - 15, .avail = AVAIL, .used = USED },
	};
	static const uint32_t sizes[] = { 0, 3, 2 * VHOST_RING_SIZE_MAX };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(places); i++) {
		ring.addresses = places[i];
		assert_fails(vhost_ring_attach(&ring, &memory, &test_err), "misaligned or outside");
	}
	for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
		ring.size = sizes[i];
		assert_fails(vhost_ring_attach(&ring, &memory, &test_err), "power of two");
	}
}

static void refuses_memory_that_could_fault(void **state)
{
	AUTO_FD int sealed = sealed_memfd(4096);
	AUTO_FD int unsealed = memfd_create("guest", MFD_CLOEXEC);
	static const struct {
		struct vhost_region region;
		const char *error;
	} cases[] = {
		{ { .len = 4097 }, "longer than its file" },
		{ { .len = 4096, .file_offset = 1 }, "longer than its file" },
		{ { .len = 0 }, "empty" },
		{ { .len = 2, .guest_addr = UINT64_MAX }, "wraps" },
		{ { .len = 2, .qemu_addr = UINT64_MAX }, "wraps" },
		{ { .len = 2, .file_offset = UINT64_MAX }, "wraps" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(vhost_memory_add(&memory, &cases[i].region, sealed, &test_err),
			     cases[i].error);
	assert_fails(vhost_memory_add(&memory, &cases[0].region, unsealed, &test_err), "sealed");
}

static void signals_only_when_asked(void **state)
{
	(void)state;
	vhost_ring_seek(&ring, UINT16_MAX);
	ring.avail->idx = UINT16_MAX;
	assert_int_equal(vhost_ring_pop(&ring, &chain, &test_err), 0);
	assert_int_equal(*(uint16_t *)at(USED + 4 + 8 * SIZE), UINT16_MAX);

	/* The guest asks to hear of entry 0, which is the second from here. */
	for (int i = 0; i < 3; i++) {
		vhost_ring_push(&ring, 0, 0);
		assert_int_equal(vhost_ring_wants_interrupt(&ring), i == 1);
	}
	/* Its request for the third arrives after that was pushed. */
	ring.avail->ring[SIZE] = 1;
	assert_true(vhost_ring_wants_interrupt(&ring));
	assert_false(vhost_ring_wants_interrupt(&ring));

	ring.has_event_idx = false;
	assert_false(vhost_ring_wants_interrupt(&ring));
	vhost_ring_push(&ring, 0, 0);
	assert_true(vhost_ring_wants_interrupt(&ring));
	ring.avail->flags = VRING_AVAIL_F_NO_INTERRUPT;
	vhost_ring_push(&ring, 0, 0);
	assert_false(vhost_ring_wants_interrupt(&ring));
}

static bool is_in_region(struct iovec piece, uint64_t region)
{
	uintptr_t offset = (uintptr_t)piece.iov_base - (uintptr_t)at(region);

	return offset < REGION_LEN && piece.iov_len <= REGION_LEN - offset;
}

static void random_chains_stay_in_memory(void **state)
{
	static const uint64_t near[] = { START, EDGE, END, 0 };
	struct vring_desc *desc = at(START);
	uint64_t seed = 1;
	int accepted = 0;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		for (int i = 0; i < SIZE; i++) {
			desc[i].addr =
				near[test_random(&seed, 4)] + 16 * test_random(&seed, 8) - 64;
			desc[i].len = 8 * test_random(&seed, 12);
			desc[i].flags = test_random(&seed, 5);
			desc[i].next = test_random(&seed, SIZE + 1);
		}
		if (pop(test_random(&seed, SIZE)) < 0)
			continue;
		accepted++;
		for (size_t i = 0; i < chain.readable.count + chain.writable.count; i++)
			assert_true(is_in_region(chain.storage[i], START) ||
				    is_in_region(chain.storage[i], EDGE));
	}
	assert_in_range(accepted, 1000, 19000);
}

#define ring_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ring_test(reads_and_writes_across_buffers),
		ring_test(refuses_malformed_chains),
		ring_test(refuses_misplaced_rings),
		ring_test(refuses_memory_that_could_fault),
		ring_test(signals_only_when_asked),
		ring_test(random_chains_stay_in_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
