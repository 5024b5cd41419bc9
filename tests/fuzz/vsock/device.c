#include "tests/fuzz/vsock/device.h"

#include "tests/fuzz/fuzz.h"

enum {
	QUEUE_RX,
	QUEUE_TX,
};

struct vhost_device {
	struct event_base *base;
	struct vhost_ops ops;
	void *context;

	struct iovec tx[2];
	bool has_tx;
	struct iovec rx[2]; /* owned */
	unsigned rx_count;
};

struct vhost_device *vhost_device_new(struct event_base *base, int listener,
				      const struct vhost_ops *ops, void *context)
{
	struct vhost_device *device = xcalloc(1, sizeof(*device));

	(void)listener;
	*device = (struct vhost_device){ .base = base, .ops = *ops, .context = context };
	return device;
}

int vhost_device_run(struct vhost_device *device, struct err *err)
{
	(void)err;
	guest_run(device);
	return 0;
}

void vhost_device_free(struct vhost_device *device)
{
	for (size_t i = 0; i < ARRAY_LEN(device->rx); i++)
		free(device->rx[i].iov_base);
	free(device);
}

static void add_buffers(struct vhost_buffers *side, const struct iovec pair[2])
{
	for (int i = 0; i < 2; i++) {
		if (pair[i].iov_len > 0)
			side->iov[side->count++] = pair[i];
		side->len += pair[i].iov_len;
	}
}

bool vhost_queue_pop(struct vhost_device *device, unsigned queue, struct vhost_chain *chain)
{
	chain->readable = chain->writable = (struct vhost_buffers){ .iov = chain->storage };
	if (queue == QUEUE_TX && device->has_tx) {
		device->has_tx = false;
		add_buffers(&chain->readable, device->tx);
		return true;
	}
	if (queue == QUEUE_RX && device->rx_count > 0) {
		device->rx_count--;
		add_buffers(&chain->writable, device->rx);
		return true;
	}
	return false;
}

void vhost_queue_unpop(struct vhost_device *device, unsigned queue)
{
	require(queue == QUEUE_RX);
	device->rx_count++;
}

void vhost_queue_push(struct vhost_device *device, unsigned queue, const struct vhost_chain *chain,
		      uint32_t written)
{
	size_t first_len = MIN(written, device->rx[0].iov_len);
	AUTO(buf_free) struct buf packet = { 0 };

	(void)chain;
	if (written == 0)
		return;
	require(queue == QUEUE_RX && written - first_len <= device->rx[1].iov_len);
	buf_append(&packet, device->rx[0].iov_base, first_len);
	buf_append(&packet, device->rx[1].iov_base, written - first_len);
	guest_receive(cursor_over(packet.data, packet.len));
}

void vhost_queue_notify(struct vhost_device *device, unsigned queue)
{
	require(queue < device->ops.queue_count);
}

void device_send(struct vhost_device *device, struct cursor header, struct cursor payload)
{
	device->tx[0] = (struct iovec){ (void *)header.at, header.left };
	device->tx[1] = (struct iovec){ (void *)payload.at, payload.left };
	device->has_tx = true;
	device->ops.on_kick(device->context, QUEUE_TX);
	require(!device->has_tx);
}

void device_post(struct vhost_device *device, unsigned count, size_t first_len, size_t second_len)
{
	const size_t lens[] = { first_len, second_len };

	for (size_t i = 0; i < ARRAY_LEN(lens); i++) {
		free(device->rx[i].iov_base);
		device->rx[i] = (struct iovec){ xcalloc(1, MAX(lens[i], 1)), lens[i] };
	}
	device->rx_count += count;
	device->ops.on_kick(device->context, QUEUE_RX);
}

void device_reset(struct vhost_device *device)
{
	device->rx_count = 0;
	device->ops.on_reset(device->context);
}

void device_settle(struct vhost_device *device)
{
	require(event_base_loop(device->base, EVLOOP_NONBLOCK) == 0);
}
