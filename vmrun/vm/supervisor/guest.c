#include "vmrun/vm/supervisor/guest.h"

#include "bridge/vsock/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/channel.h"
#include "vmrun/vm/supervisor/broker.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/clock.h"
#include "vmrun/vm/supervisor/connection_rate.h"
#include "vmrun/vm/supervisor/console.h"
#include "vmrun/vm/supervisor/egress.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/host_ports.h"
#include "vmrun/vm/supervisor/inboxes.h"
#include "vmrun/vm/supervisor/mirrors.h"
#include "vmrun/vm/supervisor/peer.h"
#include "vmrun/vm/supervisor/role.h"

#define BOOT_TIMEOUT_S 120
/* The worker writes each message whole, so the rest of one is never far behind its first byte. */
#define LINK_TIMEOUT_MS 1000

struct guest {
	int link;
	struct event *link_event;
	struct event *boot_timer;
	bool has_booted;
};

struct call {
	struct supervisor *sup;
	struct peer *peer;
	struct event *timer;
	int timeout_ms;
	guest_answer_fn *on_answer;
};

static void become_ready(struct supervisor *sup)
{
	if (sup->phase != PHASE_BOOTING)
		return;
	evtimer_del(sup->guest->boot_timer);
	sup->phase = PHASE_READY;
	clients_on_ready(sup);
	clock_keep_in_sync(sup);
	if (sup->role->on_guest_ready)
		sup->role->on_guest_ready(sup);
}

static void on_variables_set(struct supervisor *sup, const struct msg *answer,
			     const struct err *failure)
{
	if (answer)
		become_ready(sup);
	else
		ending_fail(sup, DAMAGE_CUT_OFF, failure);
}

/* Comes before any client's request, so that every command has the image's variables. */
static void send_image_env(struct supervisor *sup)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_IMAGE_ENV };

	if (sup->guest->has_booted)
		return;
	sup->guest->has_booted = true;
	msg_add_list(&request, "env", strv_array(&sup->image.env));
	if (sup->image.env.len > 0)
		guest_call(sup, &request, BOOT_TIMEOUT_S * 1000, on_variables_set);
	else
		become_ready(sup);
}

static void on_boot_timeout(evutil_socket_t fd, short what, void *context)
{
	struct supervisor *sup = context;
	AUTO_FREE char *fatal_line = console_fatal_line(sup);
	struct err err;

	(void)fd;
	(void)what;
	err_set(&err, "the guest did not come up within %d s", BOOT_TIMEOUT_S);
	if (fatal_line)
		err_hint(&err, "%s", fatal_line);
	else if (sup->vm.spec.kvm)
		err_hint(&err, "KVM may not really work here; give run or resume --accel tcg.");
	else if (sup->vm.spec.cpus > 1)
		err_hint(&err, "Emulating several CPUs can hang on a busy host; try again, or give "
			       "run --cpus 1.");
	ending_fail(sup, DAMAGE_CUT_OFF, &err);
}

/* Hands a new stream from the guest to its port's service, or closes it to refuse it. */
static void on_link_readable(evutil_socket_t link, short what, void *context)
{
	struct supervisor *sup = context;
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO_FD int stream = -1;
	struct err err;
	uint64_t port;

	(void)what;
	if (channel_recv_fd(link, &msg, &stream, LINK_TIMEOUT_MS, &err) < 0) {
		event_del(sup->guest->link_event);
		/* If the worker has ended, its exit says why. */
		if (err.code != EPIPE)
			ending_fail(sup, DAMAGE_CUT_OFF, &err);
		return;
	}
	if (msg.type != VSOCK_STREAM || stream < 0 || sup->phase == PHASE_ENDED)
		return;
	port = msg_get_u64(&msg, "port", 0);
	if (!connection_rate_admit(sup, port, stream))
		return;
	switch (port) {
	case HOST_PORT_READY:
		send_image_env(sup);
		break;
	case HOST_PORT_GIT_FETCH:
		inboxes_serve(sup, "fetch", take_fd(&stream));
		break;
	case HOST_PORT_GIT_PUSH:
		inboxes_serve(sup, "push", take_fd(&stream));
		break;
	case HOST_PORT_GIT_SAVE:
		inboxes_serve(sup, "save", take_fd(&stream));
		break;
	case HOST_PORT_MIRRORS:
		mirrors_serve(sup, take_fd(&stream));
		break;
	case HOST_PORT_PROXY:
		egress_serve(sup, take_fd(&stream));
		break;
	default:
		if (port >= HOST_PORT_LOOPBACK)
			host_ports_serve(sup, port - HOST_PORT_LOOPBACK, take_fd(&stream));
		else if (port >= HOST_PORT_SECRET)
			broker_serve(sup, port - HOST_PORT_SECRET, take_fd(&stream));
	}
}

void guest_init(struct supervisor *sup, int link)
{
	struct guest *guest = sup->guest = xcalloc(1, sizeof(*guest));

	guest->link = link;
	guest->link_event = event_new(sup->loop, link, EV_READ | EV_PERSIST, on_link_readable, sup);
	event_add(guest->link_event, NULL);
	guest->boot_timer = evtimer_new(sup->loop, on_boot_timeout, sup);
	timer_start(guest->boot_timer, BOOT_TIMEOUT_S * 1000);
}

int guest_connect(struct supervisor *sup, struct err *err)
{
	AUTO(msg_free) struct msg msg = { .type = VSOCK_STREAM };
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;

	msg_add_u64(&msg, "port", GUEST_PORT);
	if (channel_pair(&ours, &theirs, err) < 0 ||
	    channel_send_fd(sup->guest->link, &msg, theirs, err) < 0)
		return err_wrap(err, "cannot reach the guest");
	return take_fd(&ours);
}

static void call_finish(struct call *call, const struct msg *answer, const struct err *failure)
{
	AUTO_FREE struct call *done = call;

	peer_free(done->peer);
	event_free(done->timer);
	if (done->on_answer && done->sup->phase != PHASE_ENDED)
		done->on_answer(done->sup, answer, failure);
}

static void on_call_message(void *context, const struct msg *msg)
{
	struct err err;

	if (msg_expect(msg, MSG_DONE, &err) == 0)
		call_finish(context, msg, NULL);
	else
		call_finish(context, NULL, &err);
}

static void on_call_close(void *context, const struct err *why)
{
	struct err err = *why;

	err_wrap(&err, "the guest did not answer");
	call_finish(context, NULL, &err);
}

static void on_call_timeout(evutil_socket_t fd, short what, void *context)
{
	struct call *call = context;
	struct err err;

	(void)fd;
	(void)what;
	err_format(&err, ETIMEDOUT, "the guest did not answer within %d s",
		   call->timeout_ms / 1000);
	call_finish(call, NULL, &err);
}

void guest_call(struct supervisor *sup, const struct msg *request, int timeout_ms,
		guest_answer_fn *on_answer)
{
	static const struct peer_ops ops = { on_call_message, on_call_close, NULL };
	struct call *call = xcalloc(1, sizeof(*call));
	struct err err;
	int stream = guest_connect(sup, &err);

	*call = (struct call){
		.sup = sup,
		.timer = evtimer_new(sup->loop, on_call_timeout, call),
		.timeout_ms = timeout_ms,
		.on_answer = on_answer,
	};
	if (stream < 0) {
		call_finish(call, NULL, &err);
		return;
	}
	call->peer = peer_new(sup->loop, stream, &ops, call);
	peer_send(call->peer, request);
	timer_start(call->timer, timeout_ms);
}
