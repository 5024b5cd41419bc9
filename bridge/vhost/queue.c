/* A virtqueue and its two eventfds: the guest's kick, and our call. Trusts neither descriptor. */
#include <assert.h>
#include <linux/virtio_config.h>
#include <sys/eventfd.h>

#include "bridge/vhost/state.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

/* A guest that refills a queue as fast as it is served must not keep us from all else. */
#define POPS_PER_TURN 256
/* Far longer than a CPU's write to memory takes to become visible. */
#define RECHECK_DELAY_US 10000

static bool is_running(const struct vhost_queue *queue)
{
	const struct vhost_device *device = queue->device;
	bool needs_enabling = device->features & VHOST_BIT(VHOST_USER_F_PROTOCOL_FEATURES);

	return queue->kick && (queue->is_enabled || !needs_enabling) && !device->has_failed;
}

/* A timeout, unlike event_active(), lets the loop poll first. */
static void kick_soon(struct vhost_queue *queue)
{
	evtimer_add(&queue->self_kick, &(struct timeval){ 0 });
}

static void on_kick(evutil_socket_t fd, short what, void *context)
{
	struct vhost_queue *queue = context;
	struct vhost_device *device = queue->device;
	eventfd_t count;

	errno = 0;
	if ((what & EV_READ) && eventfd_read(fd, &count) < 0 && errno != EAGAIN) {
		struct err err;

		err_format(&err, 0, "the kick of queue %u is not an eventfd", queue->index);
		vhost_device_fail(device, &err);
	}
	queue->pops_left = POPS_PER_TURN;
	queue->awaits_kick = false;
	if (is_running(queue))
		device->ops.on_kick(device->context, queue->index);
}

/* A failure means that a call is pending already, or that nobody listens. */
static void call_guest(const struct vhost_queue *queue)
{
	if (queue->call_fd >= 0)
		eventfd_write(queue->call_fd, 1);
}

/*
 * Each side stores its own index, then loads the other's to see whether to notify it. That needs a
 * memory barrier in between, and QEMU drops the guest's when it emulates a single CPU. Both sides
 * can then load the old value, and each waits for the other. So whenever either side is left
 * waiting, we check once more after the guest's store is sure to have arrived.
 */
static void recheck_later(struct vhost_queue *queue)
{
	evtimer_add(&queue->recheck, &(struct timeval){ .tv_usec = RECHECK_DELAY_US });
}

static void on_recheck(evutil_socket_t fd, short what, void *context)
{
	struct vhost_queue *queue = context;

	(void)fd;
	(void)what;
	if (!is_running(queue))
		return;
	if (vhost_ring_wants_interrupt(&queue->ring))
		call_guest(queue);
	if (queue->awaits_kick && vhost_ring_has_chains(&queue->ring))
		kick_soon(queue);
}

void vhost_queue_init(struct vhost_device *device, unsigned index)
{
	struct vhost_queue *queue = &device->queues[index];

	*queue = (struct vhost_queue){ .device = device, .index = index, .call_fd = -1 };
	evtimer_assign(&queue->self_kick, device->base, on_kick, queue);
	evtimer_assign(&queue->recheck, device->base, on_recheck, queue);
}

void vhost_queue_free(struct vhost_queue *queue)
{
	vhost_queue_stop(queue);
	close_fd(&queue->call_fd);
	evtimer_del(&queue->self_kick);
	evtimer_del(&queue->recheck);
}

int vhost_queue_start(struct vhost_queue *queue, int kick_fd, struct err *err)
{
	struct vhost_device *device = queue->device;
	AUTO_FD int fd = kick_fd;

	vhost_queue_stop(queue);
	if (!(device->features & VHOST_BIT(VIRTIO_F_VERSION_1)))
		return err_set(err, "the device was set up as a legacy one, without virtio 1.0");
	if (fd < 0)
		return err_set(err, "queue %u has no kick descriptor", queue->index);
	queue->ring.has_event_idx = device->features & VHOST_BIT(VIRTIO_RING_F_EVENT_IDX);
	if (vhost_ring_attach(&queue->ring, &device->memory, err) < 0)
		return -1;
	queue->kick = vhost_watch(device->base, take_fd(&fd), on_kick, queue, err);
	/* The guest may have added chains before there was anyone to kick. */
	kick_soon(queue);
	return queue->kick ? 0 : -1;
}

int vhost_queue_set_call(struct vhost_queue *queue, int call_fd, struct err *err)
{
	close_fd(&queue->call_fd);
	queue->call_fd = call_fd;
	if (call_fd >= 0 && fd_set_nonblocking(call_fd) < 0)
		return err_sys(err, "cannot use the call descriptor of queue %u", queue->index);
	/* QEMU starts a queue with a placeholder descriptor, and loses the calls made to it. */
	if (queue->kick)
		call_guest(queue);
	return 0;
}

void vhost_queue_enable(struct vhost_queue *queue, bool is_enabled)
{
	queue->is_enabled = is_enabled;
	kick_soon(queue);
}

void vhost_queue_stop(struct vhost_queue *queue)
{
	vhost_unwatch(&queue->kick);
}

static struct vhost_queue *queue_at(struct vhost_device *device, unsigned index)
{
	assert(index < device->ops.queue_count);
	return &device->queues[index];
}

bool vhost_queue_pop(struct vhost_device *device, unsigned queue, struct vhost_chain *chain)
{
	struct vhost_queue *source = queue_at(device, queue);
	struct err err;
	int status;

	if (!is_running(source))
		return false;
	if (source->pops_left == 0) {
		kick_soon(source);
		return false;
	}
	status = vhost_ring_pop(&source->ring, chain, &err);
	if (status < 0) {
		err_prepend(&err, "the guest corrupted queue %u", queue);
		vhost_device_fail(device, &err);
	}
	source->awaits_kick = status == 0;
	if (source->awaits_kick)
		recheck_later(source);
	if (status <= 0)
		return false;
	source->pops_left--;
	return true;
}

void vhost_queue_unpop(struct vhost_device *device, unsigned queue)
{
	vhost_ring_unpop(&queue_at(device, queue)->ring);
}

void vhost_queue_push(struct vhost_device *device, unsigned queue, const struct vhost_chain *chain,
		      uint32_t written)
{
	vhost_ring_push(&queue_at(device, queue)->ring, chain->head, written);
}

void vhost_queue_notify(struct vhost_device *device, unsigned queue)
{
	struct vhost_queue *target = queue_at(device, queue);

	if (!is_running(target))
		return;
	if (vhost_ring_wants_interrupt(&target->ring))
		call_guest(target);
	else if (target->ring.unannounced > 0)
		recheck_later(target);
}
