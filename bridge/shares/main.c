/* The shares worker: joins the file system to a virtio-fs device, inside a sandbox. */
#include <fcntl.h>
#include <signal.h>

#include "bridge/hide/protocol.h"
#include "bridge/shares/fs.h"
#include "bridge/shares/launch.h"
#include "bridge/shares/node.h"
#include "bridge/shares/request.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"
#include "common/sandbox/sandbox.h"
#include "common/text/say.h"

/* One for FORGET and INTERRUPT, one for the rest. Nothing here waits, so both are served alike. */
#define QUEUE_COUNT 2

struct worker {
	struct fs *fs;
	struct vhost_device *device;
};

static void on_kick(void *context, unsigned queue)
{
	struct worker *worker = context;
	struct vhost_chain chain;
	char request[REQUEST_MAX];

	while (vhost_queue_pop(worker->device, queue, &chain)) {
		size_t len = MIN(chain.readable.len, sizeof(request));
		size_t written;

		vhost_buffers_read(&chain.readable, request, len);
		written = fs_serve(worker->fs, cursor_over(request, len), &chain.writable);
		vhost_queue_push(worker->device, queue, &chain, written);
	}
	vhost_queue_notify(worker->device, queue);
}

static void on_reset(void *context)
{
	struct worker *worker = context;

	fs_reset(worker->fs);
}

static int serve(struct fs *fs, struct err *err)
{
	static const struct vhost_ops ops = {
		.queue_count = QUEUE_COUNT,
		.on_kick = on_kick,
		.on_reset = on_reset,
	};
	struct event_base *base = event_base_new();
	struct worker worker = { .fs = fs };
	int result;

	if (!base)
		return err_set(err, "cannot create an event loop");
	worker.device = vhost_device_new(base, SHARES_LISTENER_FD, &ops, &worker);
	result = vhost_device_run(worker.device, err);
	vhost_device_free(worker.device);
	event_base_free(base);
	return result;
}

static void ask_for_rule_files(const char *dir, struct rule_files *out)
{
	ignores_ask_rule_files(SHARES_IGNORES_FD, dir, out);
}

static struct made_up_file ask_for_made_up(const struct made_up_request *request)
{
	return ignores_ask_made_up(SHARES_IGNORES_FD, request);
}

static int run(const char *root, const char *const *words, struct err *err)
{
	AUTO(hide_policy_free)
	struct hide_policy policy = { .open_rule_files = ask_for_rule_files,
				      .open_made_up = ask_for_made_up };
	struct fs *fs;
	int result;

	if (hide_policy_from_args(&policy, words, err) < 0)
		return -1;
	if (sandbox_enter(&(struct sandbox){ .role = &role_shares, .root = root }, err) < 0)
		return -1;
	fs = fs_new("/", &policy, NODES_MAX, err);
	if (!fs)
		return -1;
	result = serve(fs, err);
	fs_free(fs);
	return result;
}

int main(int argc, char **argv)
{
	struct err err;

	if (argc < 2 || fcntl(SHARES_LISTENER_FD, F_GETFD) < 0) {
		err_set(&err,
			"usage: " SHARES_PROGRAM
			" ROOT [WORD...], with a listener as descriptor %d",
			SHARES_LISTENER_FD);
		err_hint(&err, "vmrun starts this program by itself: see 'vmrun run --help'");
		return say_failure(&err, 1);
	}
	limits_report_to(STDOUT_FILENO);
	signal(SIGPIPE, SIG_IGN);
	return run(argv[1], (const char *const *)argv + 2, &err) < 0 ? say_failure(&err, 1) : 0;
}
