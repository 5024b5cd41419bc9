/*
 * Takes the place of bridge/vhost/device.h's device, so that the real worker runs in this thread
 * and an input always has the same effect. The rings have a target of their own.
 */
#pragma once

#include "bridge/vhost/device.h"
#include "common/base/cursor.h"

/* The guest, which the target supplies: all that it does, and what it makes of each packet. */
void guest_run(struct vhost_device *device);
void guest_receive(struct cursor packet);

/* Gives the worker a chain of these two buffers. */
void device_send(struct vhost_device *device, struct cursor header, struct cursor payload);
/* Gives it count more chains to write to. From now on, each has buffers of these two lengths. */
void device_post(struct vhost_device *device, unsigned count, size_t first_len, size_t second_len);
void device_reset(struct vhost_device *device);

/* Runs the worker's loop until it would wait. */
void device_settle(struct vhost_device *device);
