#include "vmrun/vm/supervisor/egress.h"

#include "bridge/egress/decide.h"
#include "bridge/egress/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/traffic_log.h"
#include "vmrun/vm/supervisor/worker.h"

/* A worker that has not confirmed a policy by then is killed, which ends its connections too. */
#define CONFIRM_TIMEOUT_MS 15000

struct proxy {
	struct msg host_proxies;
	struct members members;
	struct worker *worker; /* NULL unless it runs */
	unsigned unconfirmed;  /* policies sent to the worker, and not yet confirmed */
	struct event *confirm_timer;
};

static void send_policy(struct supervisor *sup)
{
	struct proxy *proxy = sup->proxy;
	AUTO(msg_free) struct msg policy = { .type = EGRESS_POLICY };
	AUTO(strv_free) struct strv rules = { 0 };

	msg_add(&policy, "task", sup->vm.name);
	net_rules_format(sup->rules, &rules);
	msg_add_list(&policy, "rule", strv_array(&rules));
	members_write(&proxy->members, &policy);
	buf_append(&policy.body, proxy->host_proxies.body.data, proxy->host_proxies.body.len);
	worker_send(proxy->worker, &policy);
	if (proxy->unconfirmed++ == 0)
		timer_start(proxy->confirm_timer, CONFIRM_TIMEOUT_MS);
}

static void on_rules_applied(struct supervisor *sup)
{
	sup->proxy->unconfirmed = 0;
	evtimer_del(sup->proxy->confirm_timer);
	clients_on_rules_applied(sup);
}

static void on_message(struct supervisor *sup, const struct msg *msg)
{
	struct proxy *proxy = sup->proxy;

	switch (msg->type) {
	case EGRESS_CONNECTED:
		traffic_log_connected(sup, msg);
		break;
	case EGRESS_REFUSED:
		traffic_log_refused(sup, msg);
		break;
	case MSG_DONE:
		if (proxy->unconfirmed > 0 && --proxy->unconfirmed == 0)
			on_rules_applied(sup);
		break;
	default:
		/* The worker has not confirmed the policy, so it may be using old rules. */
		worker_kill(proxy->worker);
	}
}

static void on_worker_exit(struct supervisor *sup, const char *name, int status)
{
	say("%s ended with status %d; the next connection starts another", name,
	    spawn_status(status));
	worker_free(take_ptr(&sup->proxy->worker));
	on_rules_applied(sup);
}

static void on_confirm_overdue(evutil_socket_t fd, short what, void *context)
{
	struct proxy *proxy = context;

	(void)fd;
	(void)what;
	worker_kill(proxy->worker);
}

void egress_configure(struct supervisor *sup, const struct msg *request)
{
	struct proxy *proxy = sup->proxy = xcalloc(1, sizeof(*proxy));

	for (const char *const *key = ARGV("http_proxy", "https_proxy", "no_proxy"); *key; key++)
		if (msg_get(request, *key))
			msg_add(&proxy->host_proxies, *key, msg_get(request, *key));
	members_read(request, &proxy->members);
	proxy->confirm_timer = evtimer_new(sup->loop, on_confirm_overdue, proxy);
}

static int start(struct supervisor *sup, struct err *err)
{
	static const struct worker_kind egress = {
		.program = EGRESS_PROGRAM,
		.link_fd = EGRESS_LINK_FD,
		.stream_type = EGRESS_STREAM,
		.on_message = on_message,
		.on_exit = on_worker_exit,
	};

	sup->proxy->worker = worker_start(sup, &egress, err);
	if (!sup->proxy->worker)
		return -1;
	worker_engage(sup->proxy->worker);
	send_policy(sup);
	return 0;
}

void egress_serve(struct supervisor *sup, int stream)
{
	AUTO_FD int owned = stream;
	struct err err;

	if (!sup->proxy)
		return;
	if (sup->proxy->worker || start(sup, &err) == 0)
		worker_pass(sup->proxy->worker, take_fd(&owned), 0);
	else
		say("%s", err.text);
}

static bool has_group(const struct members *members, const char *group)
{
	for (size_t i = 0; i < members->len; i++)
		if (members->items[i].group == group)
			return true;
	return false;
}

/* Sets *out to each group as preferred has it or, if it is not there, as fallback has it. */
static void merge(struct members *out, const struct members *preferred,
		  const struct members *fallback)
{
	struct members merged = { 0 };

	for (size_t i = 0; i < preferred->len; i++)
		members_add(&merged, &preferred->items[i]);
	for (size_t i = 0; i < fallback->len; i++)
		if (!has_group(preferred, fallback->items[i].group))
			members_add(&merged, &fallback->items[i]);
	members_free(out);
	*out = merged;
}

bool egress_apply(struct supervisor *sup, const struct msg *request)
{
	struct proxy *proxy = sup->proxy;
	AUTO(members_free) struct members given = { 0 };

	if (!proxy)
		return true;
	members_read(request, &given);
	/* A denied group keeps the hosts it was allowed with, even if the host's mirrors have
	 * changed. */
	if (request->type == CONTROL_ALLOW)
		merge(&proxy->members, &given, &proxy->members);
	else
		merge(&proxy->members, &proxy->members, &given);
	if (proxy->worker)
		send_policy(sup);
	return !proxy->worker;
}
