#include "images/guest/mirrors/relay.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/loopback.h"
#include "common/os/stream_relay.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "images/guest/mirrors/npm_proxy.h"
#include "images/guest/system/vsock.h"

static int dial_broker(void *context, size_t listener)
{
	struct err ignored;

	(void)context, (void)listener;
	return vsock_connect(HOST_PORT_MIRRORS, &ignored);
}

static int serve_port(const char *dir, uint16_t port, struct err *err)
{
	AUTO(stream_relay_close)
	struct stream_relay relay = { .dial = dial_broker };
	int listener = loopback_listen(AF_INET, &port, err);
	pid_t pid;

	if (listener < 0)
		return err_wrap(err, "a mirror needs the guest's port %u", port);
	relay.listeners[relay.listener_count++] = listener;
	pid = fork();
	if (pid == 0) {
		/* The request's connection and its lock must not live on in this process. */
		close_range(STDERR_FILENO + 1, listener - 1, 0);
		close_range(listener + 1, ~0U, 0);
		if (port == GUEST_NPM_PROXY_PORT)
			npm_proxy_serve(listener, dir, err);
		else
			stream_relay_run(&relay, -1, err);
		_exit(say_failure(err, 1));
	}
	return pid < 0 ? err_sys(err, "cannot start the relay for a mirror") : 0;
}

int mirror_relay_start(const char *dir, const struct msg *request, struct err *err)
{
	AUTO(strv_free) struct strv ports = { 0 };

	msg_get_list(request, "mirror_port", &ports);
	for (size_t i = 0; i < ports.len; i++) {
		uint16_t port = strtoul(ports.items[i], NULL, 10);
		AUTO_FREE char *mark = xasprintf("%s/mirror-port-%u", dir, port);

		if (!file_exists(mark) &&
		    (serve_port(dir, port, err) < 0 || file_write(mark, "", 0, 0644, err) < 0))
			return -1;
	}
	return 0;
}
