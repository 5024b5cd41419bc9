/* A device's life: one connection from QEMU, served until it ends or something breaks the rules. */
#include <assert.h>
#include <sys/socket.h>

#include "bridge/vhost/state.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

void vhost_device_fail(struct vhost_device *device, const struct err *cause)
{
	if (!device->has_failed)
		device->failure = *cause;
	device->has_failed = true;
	event_base_loopbreak(device->base);
}

struct event *vhost_watch(struct event_base *base, int fd, event_callback_fn callback,
			  void *context, struct err *err)
{
	struct event *watch = event_new(base, fd, EV_READ | EV_PERSIST, callback, context);

	if (watch && fd_set_nonblocking(fd) == 0 && event_add(watch, NULL) == 0)
		return watch;
	err_format_sys(err, "cannot watch descriptor %d", fd);
	if (watch)
		event_free(watch);
	close_fd(&fd);
	return NULL;
}

void vhost_unwatch(struct event **watch)
{
	if (*watch) {
		AUTO_FD int fd = event_get_fd(*watch);

		event_free(take_ptr(watch));
	}
}

static void on_message(evutil_socket_t sock, short what, void *context)
{
	struct vhost_device *device = context;
	struct err err;
	int status = vhost_message_recv(sock, &device->message, &err);

	(void)what;
	if (status > 0) {
		status = vhost_request_serve(device, sock, &err);
		vhost_message_clear(&device->message);
	}
	if (status < 0 && err.code == EPIPE)
		event_base_loopbreak(device->base);
	else if (status < 0)
		vhost_device_fail(device, &err);
}

static int accept_qemu(struct vhost_device *device, int listener, struct err *err)
{
	int sock = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (sock < 0)
		return errno == EAGAIN ? 0 : err_sys(err, "cannot accept QEMU's connection");
	vhost_unwatch(&device->socket);
	device->socket = vhost_watch(device->base, sock, on_message, device, err);
	return device->socket ? 0 : -1;
}

static void on_connection(evutil_socket_t listener, short what, void *context)
{
	struct err err;

	(void)what;
	if (accept_qemu(context, listener, &err) < 0)
		vhost_device_fail(context, &err);
}

struct vhost_device *vhost_device_new(struct event_base *base, int listener,
				      const struct vhost_ops *ops, void *context)
{
	struct vhost_device *device = xcalloc(1, sizeof(*device));

	assert(ops->queue_count <= VHOST_QUEUES_MAX && ops->config_len <= VHOST_CONFIG_MAX);
	device->base = base;
	device->ops = *ops;
	device->context = context;
	for (unsigned i = 0; i < ops->queue_count; i++)
		vhost_queue_init(device, i);
	device->socket = vhost_watch(base, listener, on_connection, device, &device->failure);
	device->has_failed = !device->socket;
	return device;
}

int vhost_device_run(struct vhost_device *device, struct err *err)
{
	if (!device->has_failed && event_base_dispatch(device->base) < 0)
		return err_sys(err, "cannot wait for events");
	if (!device->has_failed)
		return 0;
	*err = device->failure;
	return -1;
}

void vhost_device_free(struct vhost_device *device)
{
	if (!device)
		return;
	for (unsigned i = 0; i < device->ops.queue_count; i++)
		vhost_queue_free(&device->queues[i]);
	vhost_unwatch(&device->socket);
	vhost_message_clear(&device->message);
	vhost_memory_free(&device->memory);
	free(device);
}
