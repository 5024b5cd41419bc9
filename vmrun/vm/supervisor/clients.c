#include "vmrun/vm/supervisor/clients.h"

#include <sys/queue.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/unix_socket.h"
#include "common/text/units.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/broker.h"
#include "vmrun/vm/supervisor/command.h"
#include "vmrun/vm/supervisor/egress.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/guest.h"
#include "vmrun/vm/supervisor/host_ports.h"
#include "vmrun/vm/supervisor/isolate.h"
#include "vmrun/vm/supervisor/live_policy.h"
#include "vmrun/vm/supervisor/messages.h"
#include "vmrun/vm/supervisor/mirrors.h"
#include "vmrun/vm/supervisor/peer.h"
#include "vmrun/vm/supervisor/reports.h"
#include "vmrun/vm/supervisor/snapshot.h"

#define CLIENTS_MAX 256
/* Beyond this much unread output, the command has to wait for the reader. */
#define BACKLOG_MAX MIB
/* A VM that is ending waits for no reader, so a client this far behind is cut off. */
#define BACKLOG_CUT_OFF (16 * MIB)

struct client {
	struct supervisor *sup;
	struct peer *peer;
	bool is_launcher;
	bool awaits_guest;
	bool awaits_rules;
	bool awaits_ending;
	bool awaits_snapshot;
	bool awaits_turn;
	uint64_t turn_seen;
	bool in_session;
	bool cut_off;          /* it gets no more of the session, only the last message */
	uint16_t reverse_port; /* of the guest, which leads to the host while it stays; or 0 */
	LIST_ENTRY(client) link;
};

struct clients {
	LIST_HEAD(, client) all;
	size_t count;
	struct event *listening;
};

static void leave_if_done(struct supervisor *sup)
{
	if (sup->phase == PHASE_ENDED && sup->clients->count == 0)
		event_base_loopexit(sup->loop, NULL);
}

static void drop(struct client *client)
{
	struct supervisor *sup = client->sup;

	if (client->reverse_port)
		host_ports_close(sup, client->reverse_port);
	LIST_REMOVE(client, link);
	sup->clients->count--;
	peer_free(client->peer);
	free(client);
	command_throttle(sup);
	leave_if_done(sup);
}

static void refuse(struct client *client, const struct err *why)
{
	AUTO(msg_free) struct msg reply = { 0 };

	msg_set_failed(&reply, why);
	peer_send(client->peer, &reply);
}

static int answer(struct client *client)
{
	peer_send(client->peer, &(struct msg){ .type = MSG_DONE });
	return 0;
}

static int hand_over_stream(struct client *client, struct err *err)
{
	AUTO_FD int stream = -1;

	if (client->sup->phase == PHASE_ENDING)
		return err_set(err, "task %s is stopping", client->sup->vm.name);
	client->awaits_guest = client->is_launcher ? client->sup->phase == PHASE_BOOTING
						   : !command_has_started(client->sup);
	if (client->awaits_guest)
		return 0;
	stream = guest_connect(client->sup, err);
	if (stream < 0)
		return -1;
	return peer_send_fd(client->peer, &(struct msg){ .type = MSG_DONE }, stream, err);
}

static int share(struct client *client, const struct msg *request, struct err *err)
{
	const char *name = msg_get(request, "name");
	const char *dir = msg_get(request, "dir");

	if (!name || !dir)
		return err_set(err, "a share needs a name and a folder");
	return isolate_share(name, dir, err) < 0 ? -1 : answer(client);
}

static int share_base(struct client *client, const struct msg *request, struct err *err)
{
	const struct task *task = &client->sup->task;
	AUTO_FREE char *own = task->name ? task_base_dir(&task->project, task->name) : NULL;
	const char *dir = own ?: msg_get(request, "dir");
	const char *closure = client->sup->image.nix_closure;

	if (!dir)
		return err_set(err, "the request names no folder");
	if (closure && isolate_share_nix(closure, err) < 0)
		return -1;
	return isolate_share_base(dir, err) < 0 ? -1 : answer(client);
}

static int lend_broker_link(struct client *client, struct err *err)
{
	int link = broker_start(client->sup, err);

	if (link < 0)
		return -1;
	return peer_send_fd(client->peer, &(struct msg){ .type = MSG_DONE }, link, err);
}

static int lend_mirrors_socket(struct client *client, struct err *err)
{
	AUTO_FD int sock = mirrors_open(client->sup, err);

	if (sock < 0)
		return -1;
	return peer_send_fd(client->peer, &(struct msg){ .type = MSG_DONE }, sock, err);
}

static int open_network(struct client *client, const struct msg *request, struct err *err)
{
	if (client->sup->proxy)
		return err_set(err, "task %s has its network already", client->sup->vm.name);
	egress_configure(client->sup, request);
	broker_take_link_back(client->sup);
	return answer(client);
}

static int change_policy(struct client *client, const struct msg *request, struct err *err)
{
	int holds = live_policy_change(client->sup, request, err);

	client->awaits_rules = holds == 0;
	return holds > 0 ? answer(client) : holds;
}

static int forward_in_reverse(struct client *client, const struct msg *request, struct err *err)
{
	int port;

	if (client->reverse_port)
		return err_set(err, "a connection can forward only one port");
	port = host_ports_open(client->sup, request, err);
	if (port < 0)
		return -1;
	client->reverse_port = port;
	return answer(client);
}

static int answer_if_turn(struct client *client)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };
	bool is_ending = client->sup->phase >= PHASE_ENDING;
	uint64_t turn = is_ending ? 0 : reports_turn(client->sup);

	client->awaits_turn = !is_ending && turn <= client->turn_seen;
	msg_add_u64(&reply, "turn", turn);
	if (!client->awaits_turn)
		peer_send(client->peer, &reply);
	return 0;
}

static int tell(struct client *client, const struct msg *request, struct err *err)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };

	if (messages_tell(client->sup, request, &reply, err) < 0)
		return -1;
	peer_send(client->peer, &reply);
	return 0;
}

static int handle(struct client *client, const struct msg *request, struct err *err)
{
	struct supervisor *sup = client->sup;

	switch (request->type) {
	case CONTROL_SHARE:
		return share(client, request, err);
	case CONTROL_SHARE_BASE:
		return share_base(client, request, err);
	case CONTROL_CONNECT:
		return hand_over_stream(client, err);
	case CONTROL_START:
		/* The guest's own answer comes as the first message of the session. */
		client->in_session = command_start(sup, request, err) == 0;
		return client->in_session ? 0 : -1;
	case CONTROL_ATTACH:
		client->in_session = command_attach(sup, client->peer, err) == 0;
		return client->in_session ? 0 : -1;
	case CONTROL_STOP:
		answer(client);
		ending_begin(sup,
			     msg_get_u64(request, "timed_out", 0) ? END_TIMED_OUT : END_STOPPED);
		return 0;
	case CONTROL_AWAIT_ENDING:
		client->awaits_ending = sup->phase < PHASE_ENDING;
		return client->awaits_ending ? 0 : answer(client);
	case CONTROL_AWAIT_TURN:
		client->turn_seen = msg_get_u64(request, "after", 0);
		return answer_if_turn(client);
	case CONTROL_TELL:
		return tell(client, request, err);
	case CONTROL_SNAPSHOT:
		client->awaits_snapshot = snapshot_begin(sup, err) == 0;
		return client->awaits_snapshot ? 0 : -1;
	case CONTROL_BROKER:
		return lend_broker_link(client, err);
	case CONTROL_MIRRORS:
		return lend_mirrors_socket(client, err);
	case CONTROL_NETWORK:
		return open_network(client, request, err);
	case CONTROL_REVERSE_FORWARD:
		return forward_in_reverse(client, request, err);
	case CONTROL_ALLOW:
	case CONTROL_DENY:
	case CONTROL_ADD_SHARE:
	case CONTROL_REMOVE_SHARE:
		return change_policy(client, request, err);
	default:
		return err_set(err, "this task's supervisor is too old for that request");
	}
}

static void on_message(void *context, const struct msg *msg)
{
	struct client *client = context;
	struct err err;

	if (client->sup->phase == PHASE_ENDED)
		return;
	if (client->in_session)
		command_forward(client->sup, msg);
	else if (handle(client, msg, &err) < 0)
		refuse(client, &err);
}

static void on_close(void *context, const struct err *why)
{
	struct client *client = context;
	struct supervisor *sup = client->sup;

	(void)why;
	if (client->is_launcher && !client->in_session && sup->phase != PHASE_ENDED) {
		/*
		 * Keep the client: it may have shut only its own side, to wait for CONTROL_ENDED.
		 */
		ending_begin(sup, END_ABANDONED);
		return;
	}
	if (client->is_launcher)
		command_forward(sup, &(struct msg){ .type = SESSION_INPUT_END });
	drop(client);
}

static void on_drained(void *context)
{
	struct client *client = context;

	if (client->sup->phase == PHASE_ENDED)
		drop(client);
	else
		command_throttle(client->sup);
}

static struct client *add(struct supervisor *sup, int fd)
{
	static const struct peer_ops ops = { on_message, on_close, on_drained };
	struct client *client = xcalloc(1, sizeof(*client));

	client->sup = sup;
	client->peer = peer_new(sup->loop, fd, &ops, client);
	LIST_INSERT_HEAD(&sup->clients->all, client, link);
	sup->clients->count++;
	return client;
}

/* Returns false if nobody was waiting. Only the user can connect: the task's folder is private. */
static bool accept_one(struct supervisor *sup, int listener)
{
	AUTO_FD int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return false;
	if (sup->clients->count < CLIENTS_MAX)
		add(sup, take_fd(&fd));
	return true;
}

static void on_connect(evutil_socket_t listener, short what, void *context)
{
	(void)what;
	accept_one(context, listener);
}

void clients_init(struct supervisor *sup)
{
	sup->clients = xcalloc(1, sizeof(*sup->clients));
}

void clients_add_launcher(struct supervisor *sup, int launcher)
{
	add(sup, launcher)->is_launcher = true;
}

int clients_listen(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *path = task_path(&sup->task, VM_SOCKET);
	int listener = socket_listen(path, err);

	if (listener < 0)
		return -1;
	sup->clients->listening =
		event_new(sup->loop, listener, EV_READ | EV_PERSIST, on_connect, sup);
	event_add(sup->clients->listening, NULL);
	return 0;
}

void clients_on_ready(struct supervisor *sup)
{
	struct client *client;
	struct err err;

	LIST_FOREACH(client, &sup->clients->all, link)
		if (client->awaits_guest && hand_over_stream(client, &err) < 0)
			refuse(client, &err);
}

void clients_on_rules_applied(struct supervisor *sup)
{
	struct client *client;

	LIST_FOREACH(client, &sup->clients->all, link) {
		if (client->awaits_rules)
			answer(client);
		client->awaits_rules = false;
	}
}

void clients_on_snapshot(struct supervisor *sup, const struct msg *reply)
{
	struct client *client;

	LIST_FOREACH(client, &sup->clients->all, link) {
		if (client->awaits_snapshot)
			peer_send(client->peer, reply);
		client->awaits_snapshot = false;
	}
}

void clients_on_turn(struct supervisor *sup)
{
	struct client *client;

	LIST_FOREACH(client, &sup->clients->all, link)
		if (client->awaits_turn)
			answer_if_turn(client);
}

void clients_on_ending(struct supervisor *sup)
{
	struct client *client;

	clients_on_turn(sup);
	LIST_FOREACH(client, &sup->clients->all, link)
		if (client->awaits_ending)
			answer(client);
}

void clients_broadcast(struct supervisor *sup, const struct msg *msg)
{
	struct client *client;

	LIST_FOREACH(client, &sup->clients->all, link) {
		client->cut_off |= peer_backlog(client->peer) > BACKLOG_CUT_OFF;
		if (client->in_session && !client->cut_off)
			peer_send(client->peer, msg);
	}
	command_throttle(sup);
}

bool clients_are_behind(const struct supervisor *sup)
{
	struct client *client;

	LIST_FOREACH(client, &sup->clients->all, link)
		if (peer_backlog(client->peer) > BACKLOG_MAX)
			return true;
	return false;
}

static void send_ended(struct client *client, const struct msg *ended)
{
	AUTO(msg_free) struct msg own = { .type = ended->type };

	buf_append(&own.body, ended->body.data, ended->body.len);
	msg_add_u64(&own, "cut_off", client->cut_off);
	peer_send(client->peer, &own);
}

void clients_send_ended(struct supervisor *sup, const struct msg *ended)
{
	struct event *listening = sup->clients->listening;
	struct client *client;

	if (listening) {
		event_del(listening);
		/* A client that connected just now would otherwise think that we were killed. */
		while (accept_one(sup, event_get_fd(listening)))
			;
	}
	LIST_FOREACH(client, &sup->clients->all, link)
		send_ended(client, ended);
	leave_if_done(sup);
}
