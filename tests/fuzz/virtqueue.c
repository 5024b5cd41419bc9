/*
 * A ring and its chains. The input lays the ring out, then fills the guest's memory. Each region
 * is an allocation of its own, so that ASan sees a single byte's step beyond one.
 */
#include "bridge/vhost/ring.h"
#include "tests/fuzz/fuzz.h"

#define REGION_LEN ((size_t)256)
#define ROUNDS_MAX 32
#define COPY_MAX 1024
#define HEADER_MAX 64

/* Two that adjoin, one after a hole, and one at the very end. QEMU's addresses are the same. */
static const uint64_t region_starts[] = { 0, REGION_LEN, 4 * REGION_LEN, UINT64_MAX - REGION_LEN };

struct layout {
	uint16_t size;
	uint16_t desc, avail, used;
	uint16_t index;
	uint8_t has_event_idx;
	uint8_t header_len;
};

static void fill_memory(struct vhost_memory *memory, struct cursor *input)
{
	for (size_t i = 0; i < ARRAY_LEN(region_starts); i++) {
		struct vhost_mapping *mapping = &memory->mappings[memory->count++];

		mapping->region =
			(struct vhost_region){ region_starts[i], REGION_LEN, region_starts[i], 0 };
		mapping->start = xcalloc(1, REGION_LEN);
		fuzz_fill(input, mapping->start, REGION_LEN);
	}
}

static void free_memory(struct vhost_memory *memory)
{
	while (memory->count > 0)
		free(memory->mappings[--memory->count].start);
}

static bool is_in_memory(const struct vhost_memory *memory, struct iovec piece)
{
	for (size_t i = 0; i < memory->count; i++) {
		uintptr_t offset = (uintptr_t)piece.iov_base - (uintptr_t)memory->mappings[i].start;

		if (offset < REGION_LEN && piece.iov_len <= REGION_LEN - offset)
			return true;
	}
	return false;
}

static void check_buffers(const struct vhost_memory *memory, const struct vhost_buffers *buffers)
{
	size_t len = 0;

	for (size_t i = 0; i < buffers->count; i++) {
		require(buffers->iov[i].iov_len > 0 && is_in_memory(memory, buffers->iov[i]));
		len += buffers->iov[i].iov_len;
	}
	require(len == buffers->len);
}

/* Copies the request to the answer, its header last. That may well overwrite the ring itself. */
static uint32_t echo(struct vhost_chain *chain, size_t header_len)
{
	size_t len = MIN(chain->readable.len, COPY_MAX - 1);
	struct iovec header_iov[HEADER_MAX];
	struct vhost_buffers header;
	char data[COPY_MAX];

	if (len == chain->readable.len)
		require(!vhost_buffers_read(&chain->readable, data, len + 1));
	require(vhost_buffers_read(&chain->readable, data, len));
	if (len < header_len ||
	    !vhost_buffers_split(&chain->writable, header_len, header_iov, &header))
		return 0;
	if (!vhost_buffers_write(&chain->writable, data + header_len, len - header_len))
		len = header_len;
	require(vhost_buffers_write(&header, data, header_len) && header.count == 0);
	return len;
}

static void serve(struct vhost_ring *ring, size_t header_len)
{
	static struct vhost_chain chain;
	struct err err;

	for (int round = 0; round < ROUNDS_MAX; round++) {
		bool has_chains = vhost_ring_has_chains(ring);
		int found = vhost_ring_pop(ring, &chain, &err);

		require(has_chains || !found || ring->has_event_idx);
		if (found <= 0)
			return;
		require(chain.head < ring->size);
		require(chain.readable.count + chain.writable.count <= VHOST_CHAIN_MAX);
		check_buffers(ring->memory, &chain.readable);
		check_buffers(ring->memory, &chain.writable);
		if (round % 4 == 1)
			vhost_ring_unpop(ring);
		else
			vhost_ring_push(ring, chain.head, echo(&chain, header_len));
		check_buffers(ring->memory, &chain.readable);
		check_buffers(ring->memory, &chain.writable);
		require(ring->next_used == ring->next_avail);
		if (vhost_ring_wants_interrupt(ring))
			require(!vhost_ring_wants_interrupt(ring));
	}
}

void fuzz_one(struct cursor input)
{
	AUTO(free_memory) struct vhost_memory memory = { 0 };
	struct vhost_ring ring;
	struct layout layout;
	struct err err;

	fuzz_fill(&input, &layout, sizeof(layout));
	fill_memory(&memory, &input);
	ring = (struct vhost_ring){
		.size = layout.size,
		.addresses = { .desc = layout.desc, .avail = layout.avail, .used = layout.used },
		.has_event_idx = layout.has_event_idx & 1,
	};
	vhost_ring_seek(&ring, layout.index);
	if (vhost_ring_attach(&ring, &memory, &err) == 0)
		serve(&ring, layout.header_len % HEADER_MAX);
}

void fuzz_make_seeds(void)
{
	const struct layout layout = { .size = 4, .avail = 96, .used = 128, .header_len = 2 };
	const struct vring_desc table[] = {
		{ REGION_LEN - 4, 8, VRING_DESC_F_NEXT, 1 },
		{ 4 * REGION_LEN, 16, VRING_DESC_F_WRITE, 0 },
		{ 4 * sizeof(*table), 2 * sizeof(*table), VRING_DESC_F_INDIRECT, 0 },
		{ 0, REGION_LEN + 1, VRING_DESC_F_NEXT, 3 },
		{ UINT64_MAX - 8, 8, VRING_DESC_F_NEXT, 1 },
		{ REGION_LEN, 4, VRING_DESC_F_WRITE, 0 },
	};
	const uint16_t avail[] = { 0, 3, 0, 2, 1, 3 };
	AUTO(buf_free) struct buf seed = { 0 };

	buf_append(&seed, &layout, sizeof(layout));
	buf_append(&seed, table, sizeof(table));
	buf_append(&seed, avail, sizeof(avail));
	fuzz_seed(seed.data, seed.len);
}
