#include "bridge/vhost/ring.h"

#include <endian.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

static uint16_t load16(const __virtio16 *field)
{
	return le16toh(__atomic_load_n(field, __ATOMIC_ACQUIRE));
}

static void store16(__virtio16 *field, uint16_t value)
{
	__atomic_store_n(field, htole16(value), __ATOMIC_RELEASE);
}

static void *find_part(const struct vhost_memory *memory, uint64_t addr, size_t len, size_t align)
{
	void *part = vhost_memory_at_qemu(memory, addr, len);

	return (uintptr_t)part % align == 0 ? part : NULL;
}

int vhost_ring_attach(struct vhost_ring *ring, const struct vhost_memory *memory, struct err *err)
{
	const struct vhost_queue_addresses *at = &ring->addresses;
	size_t size = ring->size;
	/* Each of the two rings ends in the other's event index. */
	size_t avail_len = sizeof(*ring->avail) + (size + 1) * sizeof(__virtio16);
	size_t used_len =
		sizeof(*ring->used) + size * sizeof(struct vring_used_elem) + sizeof(__virtio16);

	if (size == 0 || size > VHOST_RING_SIZE_MAX || !powerof2(size))
		return err_set(err, "a ring's size, %zu, is not a power of two up to %d", size,
			       VHOST_RING_SIZE_MAX);
	ring->memory = memory;
	ring->desc = find_part(memory, at->desc, size * sizeof(*ring->desc), VRING_DESC_ALIGN_SIZE);
	ring->avail = find_part(memory, at->avail, avail_len, VRING_AVAIL_ALIGN_SIZE);
	ring->used = find_part(memory, at->used, used_len, VRING_USED_ALIGN_SIZE);
	if (!ring->desc || !ring->avail || !ring->used)
		return err_set(err, "a ring is misaligned or outside the guest's memory");
	return 0;
}

void vhost_ring_seek(struct vhost_ring *ring, uint16_t index)
{
	ring->next_avail = index;
	ring->next_used = index;
	ring->unannounced = 0;
}

/* Where a chain's descriptors are: the ring's own table, or an indirect one, aligned or not. */
struct table {
	const char *start;
	size_t count;
	bool is_indirect;
};

static struct vring_desc copy_descriptor(const struct table *table, uint16_t index)
{
	struct vring_desc copy;

	memcpy(&copy, table->start + index * sizeof(copy), sizeof(copy));
	/* Or the compiler could read the original again in place of the copy. */
	atomic_signal_fence(memory_order_seq_cst);
	return (struct vring_desc){
		.addr = le64toh(copy.addr),
		.len = le32toh(copy.len),
		.flags = le16toh(copy.flags),
		.next = le16toh(copy.next),
	};
}

static int enter_indirect(const struct vhost_memory *memory, const struct vring_desc *desc,
			  struct table *table, struct err *err)
{
	struct iovec found = vhost_memory_at_guest(memory, desc->addr, desc->len);

	if (table->is_indirect || (desc->flags & VRING_DESC_F_NEXT))
		return err_set(err, "an indirect table is nested, or does not end its chain");
	if (desc->len == 0 || desc->len % sizeof(*desc) != 0)
		return err_set(err, "an indirect table has a length of %u bytes", desc->len);
	if (found.iov_len != desc->len)
		return err_set(err, "an indirect table is outside the guest's memory");
	*table = (struct table){ found.iov_base, desc->len / sizeof(*desc), .is_indirect = true };
	return 0;
}

static int add_buffer(const struct vhost_memory *memory, const struct vring_desc *desc,
		      struct vhost_chain *chain, struct err *err)
{
	bool is_writable = desc->flags & VRING_DESC_F_WRITE;
	struct vhost_buffers *side = is_writable ? &chain->writable : &chain->readable;

	if (!is_writable && chain->writable.count > 0)
		return err_set(err, "a readable buffer follows a writable one");
	if (chain->readable.len + chain->writable.len + desc->len > UINT32_MAX)
		return err_set(err, "a chain holds 4 GiB or more");
	for (uint32_t done = 0; done < desc->len;) {
		size_t count = chain->readable.count + chain->writable.count;
		struct iovec piece =
			vhost_memory_at_guest(memory, desc->addr + done, desc->len - done);

		if (piece.iov_len == 0)
			return err_set(err, "a buffer is outside the guest's memory");
		if (count == VHOST_CHAIN_MAX)
			return err_set(err, "a chain loops or has over %d buffers",
				       VHOST_CHAIN_MAX);
		chain->storage[count] = piece;
		side->count++;
		side->len += piece.iov_len;
		done += piece.iov_len;
	}
	return 0;
}

static int read_chain(const struct vhost_ring *ring, uint16_t head, struct vhost_chain *chain,
		      struct err *err)
{
	struct table table = { .start = (const char *)ring->desc, .count = ring->size };
	uint16_t index = head;

	chain->head = head;
	chain->readable = chain->writable = (struct vhost_buffers){ .iov = chain->storage };
	/* One step for each buffer, and one to enter an indirect table. */
	for (int steps = 0; steps <= VHOST_CHAIN_MAX; steps++) {
		struct vring_desc desc;

		if (index >= table.count)
			return err_set(err, "descriptor %u is beyond its table", index);
		desc = copy_descriptor(&table, index);
		if (desc.flags & VRING_DESC_F_INDIRECT) {
			if (enter_indirect(ring->memory, &desc, &table, err) < 0)
				return -1;
			index = 0;
			continue;
		}
		if (add_buffer(ring->memory, &desc, chain, err) < 0)
			return -1;
		if (!(desc.flags & VRING_DESC_F_NEXT)) {
			chain->writable.iov += chain->readable.count;
			return 0;
		}
		index = desc.next;
	}
	return err_set(err, "a chain loops or has over %d buffers", VHOST_CHAIN_MAX);
}

static uint16_t count_available(const struct vhost_ring *ring)
{
	return load16(&ring->avail->idx) - ring->next_avail;
}

bool vhost_ring_has_chains(const struct vhost_ring *ring)
{
	return count_available(ring) > 0;
}

int vhost_ring_pop(struct vhost_ring *ring, struct vhost_chain *chain, struct err *err)
{
	uint16_t available = count_available(ring);
	uint16_t head;

	if (available == 0 && ring->has_event_idx) {
		store16((__virtio16 *)&ring->used->ring[ring->size], ring->next_avail);
		/* Either the guest sees that request for a kick, or we see its next chain. */
		atomic_thread_fence(memory_order_seq_cst);
		available = count_available(ring);
	}
	if (available == 0)
		return 0;
	if (available > ring->size)
		return err_set(err, "%u chains are offered in a ring of %u", available, ring->size);
	head = load16(&ring->avail->ring[ring->next_avail % ring->size]);
	if (read_chain(ring, head, chain, err) < 0)
		return -1;
	ring->next_avail++;
	return 1;
}

void vhost_ring_unpop(struct vhost_ring *ring)
{
	ring->next_avail--;
}

void vhost_ring_push(struct vhost_ring *ring, uint16_t head, uint32_t written)
{
	ring->used->ring[ring->next_used % ring->size] =
		(struct vring_used_elem){ .id = htole32(head), .len = htole32(written) };
	store16(&ring->used->idx, ++ring->next_used);
	ring->unannounced++;
}

static bool asks_for_interrupt(const struct vhost_ring *ring)
{
	uint16_t pushed_since_event;

	if (!ring->has_event_idx)
		return !(load16(&ring->avail->flags) & VRING_AVAIL_F_NO_INTERRUPT);
	pushed_since_event = ring->next_used - load16(&ring->avail->ring[ring->size]) - 1;
	return pushed_since_event < ring->unannounced;
}

bool vhost_ring_wants_interrupt(struct vhost_ring *ring)
{
	if (ring->unannounced == 0)
		return false;
	/* Either the guest sees what was pushed, or we see its request for an interrupt. */
	atomic_thread_fence(memory_order_seq_cst);
	if (!asks_for_interrupt(ring))
		return false;
	ring->unannounced = 0;
	return true;
}
