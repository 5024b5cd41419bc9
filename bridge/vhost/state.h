/* A device's state, which its loop, its queues and QEMU's requests share. Private to the module. */
#pragma once

#include <event2/event_struct.h>

#include "bridge/vhost/ring.h"

#define VHOST_BIT(number) (UINT64_C(1) << (number))

struct vhost_queue {
	struct vhost_device *device;
	unsigned index;
	struct vhost_ring ring;
	bool is_enabled;
	unsigned pops_left; /* until the loop gets a turn */
	bool awaits_kick;   /* the ring was found empty, and no kick has come since */

	struct event *kick;     /* owns its descriptor. NULL unless the queue is started */
	struct event self_kick; /* a timer that acts as a kick */
	struct event recheck;
	int call_fd;
};

struct vhost_device {
	struct event_base *base;
	struct vhost_ops ops;
	void *context;

	struct event *socket; /* owns its descriptor: the listener, then the connection */
	struct vhost_message message;

	uint64_t features; /* those that QEMU chose */
	struct vhost_memory memory;
	struct vhost_queue queues[VHOST_QUEUES_MAX];

	bool has_failed;
	struct err failure;
};

/* Ends vhost_device_run() with this error. */
void vhost_device_fail(struct vhost_device *device, const struct err *cause);

/* Calls back whenever fd, which it takes over, is readable. Returns NULL on failure. */
struct event *vhost_watch(struct event_base *base, int fd, event_callback_fn callback,
			  void *context, struct err *err);
/* Frees *watch, if there is one, and closes its descriptor. */
void vhost_unwatch(struct event **watch);

/* Carries out device->message and answers it. */
int vhost_request_serve(struct vhost_device *device, int sock, struct err *err);

void vhost_queue_init(struct vhost_device *device, unsigned index);
void vhost_queue_free(struct vhost_queue *queue);

/* Each of these takes over the descriptor that it is given. */
int vhost_queue_start(struct vhost_queue *queue, int kick_fd, struct err *err);
int vhost_queue_set_call(struct vhost_queue *queue, int call_fd, struct err *err);

void vhost_queue_enable(struct vhost_queue *queue, bool is_enabled);
void vhost_queue_stop(struct vhost_queue *queue);
