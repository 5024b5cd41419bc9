/* What each of QEMU's requests does to a device. Trusts no value in them, nor their order. */
#include <linux/virtio_config.h>
#include <string.h>

#include "bridge/vhost/state.h"
#include "common/base/cleanup.h"

/* The body of an answer. A request that has none of its own leaves len at 0. */
struct answer {
	union vhost_body body;
	size_t len;
};

static int answer_number(struct answer *answer, uint64_t number)
{
	answer->body.number = number;
	answer->len = sizeof(number);
	return 0;
}

static uint64_t offered_features(const struct vhost_device *device)
{
	return device->ops.features | VHOST_BIT(VIRTIO_F_VERSION_1) |
	       VHOST_BIT(VIRTIO_RING_F_INDIRECT_DESC) | VHOST_BIT(VIRTIO_RING_F_EVENT_IDX) |
	       VHOST_BIT(VHOST_USER_F_PROTOCOL_FEATURES);
}

static uint64_t offered_protocol_features(const struct vhost_device *device)
{
	/* QEMU warns if a device whose configuration it keeps itself offers one. */
	return VHOST_BIT(VHOST_USER_PROTOCOL_F_MQ) | VHOST_BIT(VHOST_USER_PROTOCOL_F_REPLY_ACK) |
	       (device->ops.config_len > 0 ? VHOST_BIT(VHOST_USER_PROTOCOL_F_CONFIG) : 0);
}

static int get_config(const struct vhost_device *device, struct answer *answer, struct err *err)
{
	const struct vhost_config *wanted = &device->message.body.config;

	if (wanted->len == 0 || (uint64_t)wanted->offset + wanted->len > device->ops.config_len)
		return err_set(err, "QEMU asks for configuration that the device does not have");
	answer->body.config = *wanted;
	answer->len = offsetof(struct vhost_config, data) + wanted->len;
	memcpy(answer->body.config.data, (const char *)device->ops.config + wanted->offset,
	       wanted->len);
	return 0;
}

static int set_memory(struct vhost_device *device, struct err *err)
{
	const struct vhost_message *message = &device->message;
	const struct vhost_memory_table *table = &message->body.memory;

	if (table->count != message->fd_count)
		return err_set(err, "QEMU sent %zu descriptors for %u regions of memory",
			       message->fd_count, table->count);
	vhost_memory_free(&device->memory);
	for (size_t i = 0; i < table->count; i++)
		if (vhost_memory_add(&device->memory, &table->regions[i], message->fds[i], err) < 0)
			return -1;
	for (unsigned i = 0; i < device->ops.queue_count; i++) {
		struct vhost_queue *queue = &device->queues[i];

		if (queue->kick && vhost_ring_attach(&queue->ring, &device->memory, err) < 0)
			return -1;
	}
	return 0;
}

/*
 * QEMU stops the queues alike when it pauses the VM and when the driver resets the device. The
 * difference shows when it starts them again: only after a pause do they go on where they were.
 */
static void set_base(struct vhost_queue *queue, uint16_t base)
{
	struct vhost_device *device = queue->device;

	if (base != queue->ring.next_avail) {
		for (unsigned i = 0; i < device->ops.queue_count; i++)
			if (!device->queues[i].kick)
				vhost_ring_seek(&device->queues[i].ring, 0);
		device->ops.on_reset(device->context);
	}
	vhost_ring_seek(&queue->ring, base);
}

static int serve_layout(struct vhost_queue *queue, const struct vhost_message *message,
			struct err *err)
{
	if (queue->kick)
		return err_set(err, "QEMU changes the layout of queue %u while it runs",
			       queue->index);
	if (message->header.request == VHOST_USER_SET_VRING_NUM)
		queue->ring.size = message->body.state.value;
	else if (message->header.request == VHOST_USER_SET_VRING_ADDR)
		queue->ring.addresses = message->body.addresses;
	else
		set_base(queue, message->body.state.value);
	return 0;
}

static int take_message_fd(struct vhost_message *message)
{
	return message->fd_count > 0 ? take_fd(&message->fds[0]) : -1;
}

static int serve_queue(struct vhost_device *device, uint32_t index, struct answer *answer,
		       struct err *err)
{
	struct vhost_message *message = &device->message;
	struct vhost_queue *queue;

	if (index >= device->ops.queue_count)
		return err_set(err, "QEMU names queue %u, but the device has only %u", index,
			       device->ops.queue_count);
	queue = &device->queues[index];
	switch (message->header.request) {
	case VHOST_USER_SET_VRING_KICK:
		return vhost_queue_start(queue, take_message_fd(message), err);
	case VHOST_USER_SET_VRING_CALL:
		return vhost_queue_set_call(queue, take_message_fd(message), err);
	case VHOST_USER_SET_VRING_ENABLE:
		vhost_queue_enable(queue, message->body.state.value != 0);
		return 0;
	case VHOST_USER_GET_VRING_BASE:
		vhost_queue_stop(queue);
		answer->body.state = (struct vhost_queue_state){ index, queue->ring.next_avail };
		answer->len = sizeof(answer->body.state);
		return 0;
	default:
		return serve_layout(queue, message, err);
	}
}

static int serve(struct vhost_device *device, struct answer *answer, struct err *err)
{
	const union vhost_body *body = &device->message.body;
	uint32_t request = device->message.header.request;

	switch (request) {
	case VHOST_USER_GET_FEATURES:
		return answer_number(answer, offered_features(device));
	case VHOST_USER_SET_FEATURES:
		/* QEMU passes on bits of the transport that it has offered the guest itself. */
		device->features = body->number & offered_features(device);
		return 0;
	case VHOST_USER_GET_PROTOCOL_FEATURES:
		return answer_number(answer, offered_protocol_features(device));
	case VHOST_USER_GET_QUEUE_NUM:
		return answer_number(answer, device->ops.queue_count);
	case VHOST_USER_GET_CONFIG:
		return get_config(device, answer, err);
	case VHOST_USER_SET_MEM_TABLE:
		return set_memory(device, err);
	case VHOST_USER_SET_VRING_NUM:
	case VHOST_USER_SET_VRING_BASE:
	case VHOST_USER_GET_VRING_BASE:
	case VHOST_USER_SET_VRING_ENABLE:
		return serve_queue(device, body->state.queue, answer, err);
	case VHOST_USER_SET_VRING_ADDR:
		return serve_queue(device, body->addresses.queue, answer, err);
	case VHOST_USER_SET_VRING_KICK:
	case VHOST_USER_SET_VRING_CALL:
		return serve_queue(device, body->number & VHOST_USER_QUEUE_MASK, answer, err);
	case VHOST_USER_SET_OWNER:
	case VHOST_USER_RESET_OWNER:
	case VHOST_USER_SET_PROTOCOL_FEATURES:
	case VHOST_USER_SET_VRING_ERR:
		return 0;
	default:
		return err_set(err, "QEMU sent the unknown request %u", request);
	}
}

int vhost_request_serve(struct vhost_device *device, int sock, struct err *err)
{
	struct answer answer = { 0 };

	if (serve(device, &answer, err) < 0)
		return -1;
	if (answer.len == 0 && (device->message.header.flags & VHOST_USER_NEED_REPLY))
		answer_number(&answer, 0);
	if (answer.len == 0)
		return 0;
	return vhost_message_reply(sock, &device->message, &answer.body, answer.len, err);
}
