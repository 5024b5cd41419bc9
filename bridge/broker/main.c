/*
 * vmrun-broker: adds keys to a guest's requests. protocol.h says how it is started. It trusts the
 * supervisor, and each upstream with its own key; it does not trust the guest.
 */
#include <jansson.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "bridge/broker/client.h"
#include "bridge/broker/protocol.h"
#include "common/sandbox/sandbox.h"
#include "common/text/say.h"

struct broker {
	const struct setup *setup;
	struct clients clients;
};

static int confine(struct err *err)
{
	struct rlimit files;

	/* A client can take several descriptors: its own, its upstream's and the resolver's. */
	if (getrlimit(RLIMIT_NOFILE, &files) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max }) < 0)
		return err_sys(err, "cannot raise the limit on open files");
	/* libcurl obeys variables such as SSLKEYLOGFILE, which would leak TLS keys. */
	clearenv();
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return err_set(err, "cannot start libcurl");
	/* Seed Jansson's hashes while /dev/urandom is there, or a guest could choose names that
	 * collide. */
	json_object_seed(0);
	/* libcurl with GnuTLS takes certificates only from a file, hence the scratch folder. */
	if (sandbox_enter(&(struct sandbox){ .role = &role_broker, .scratch = SETUP_SCRATCH },
			  err) < 0)
		return -1;
	/* Last, since it takes away the files in /proc that set up a user namespace. */
	if (prctl(PR_SET_DUMPABLE, 0L) < 0)
		return err_sys(err, "cannot forbid core dumps");
	return 0;
}

static int set_up_secrets(const struct msg *msg, struct setup *setup, struct err *err)
{
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	int status = setup_read(msg, setup, err) < 0 ? -1 : setup_limit_ports(setup, err);

	if (status < 0)
		msg_set_failed(&answer, err);
	return channel_send(BROKER_LINK_FD, &answer, err) < 0 ? -1 : status;
}

static void forget_groups(struct clients *clients, const struct msg *msg)
{
	AUTO(strv_free) struct strv groups = { 0 };

	msg_get_list(msg, "group", &groups);
	for (size_t i = 0; i < groups.len; i++) {
		clients_end_downloads(clients, net_group_find(groups.items[i]));
		mirrors_forget(&clients->mirrors, net_group_find(groups.items[i]));
	}
}

static void take_rules(struct clients *clients, const struct msg *msg)
{
	AUTO(strv_free) struct strv rules = { 0 };

	msg_get_list(msg, "rule", &rules);
	net_rules_free(&clients->mirrors.rules);
	net_rules_parse(&rules, &clients->mirrors.rules);
	clients_end_downloads(clients, NULL);
	forget_groups(clients, msg);
}

static int certify(struct clients *clients, const struct msg *msg, struct msg *answer,
		   struct err *err)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	AUTO(buf_free) struct buf pem = { 0 };

	msg_get_list(msg, "tls_host", &hosts);
	if (hosts.len == 0)
		return 0;
	if (front_certify(&clients->certificates, &hosts, &pem, err) < 0)
		return -1;
	msg_add(answer, "certificate", buf_str(&pem));
	return 0;
}

/* Downloads wait meanwhile. The launcher has its message ready, and hears of any failure. */
static void take_mirrors(struct clients *clients, int sock)
{
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	AUTO(msg_free) struct msg msg = { 0 };
	struct err err;

	if (channel_recv(sock, &msg, LINK_TIMEOUT_MS, &err) < 0)
		return;
	forget_groups(clients, &msg);
	if (setup_trust(&msg, &err) < 0 || mirrors_read(&clients->mirrors, &msg, &err) < 0 ||
	    certify(clients, &msg, &answer, &err) < 0)
		msg_set_failed(&answer, &err);
	channel_send(sock, &answer, &err);
}

static int take_for_mirrors(void *context, const struct msg *msg, int *sock, struct err *err)
{
	struct clients *clients = &((struct broker *)context)->clients;

	if (msg->type == BROKER_RULES)
		take_rules(clients, msg);
	else if (msg->type != BROKER_STREAM)
		return err_set(err, "the supervisor sent something other than rules or a stream");
	else if (*sock >= 0 && msg_get_u64(msg, "index", 0) == BROKER_FROM_LAUNCHER)
		take_mirrors(clients, *sock);
	else if (*sock >= 0)
		clients_add(clients, NULL, take_fd(sock));
	return 0;
}

static int take_for_secrets(void *context, const struct msg *msg, int *sock, struct err *err)
{
	struct broker *broker = context;
	/* The index comes from the port that the guest chose. */
	uint64_t index = msg_get_u64(msg, "index", UINT64_MAX);

	if (msg->type != BROKER_STREAM)
		return err_set(err, "the supervisor sent something other than a stream");
	if (*sock >= 0 && index < broker->setup->count)
		clients_add(&broker->clients, &broker->setup->upstreams[index], take_fd(sock));
	return 0;
}

/* Returns when the link or the loop fails. */
static int serve(struct event_base *base, const struct setup *setup, const struct msg *first,
		 struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };
	struct broker broker = { setup, { .pool = &pool } };
	bool for_mirrors = first->type == BROKER_RULES;

	if (pool_open(&pool, base, err) < 0)
		return -1;
	link_init(&broker.clients.link, base, BROKER_LINK_FD);
	if (for_mirrors)
		take_rules(&broker.clients, first);
	link_serve(&broker.clients.link, for_mirrors ? take_for_mirrors : take_for_secrets, &broker,
		   err);
	clients_free(&broker.clients);
	link_free(&broker.clients.link);
	return -1;
}

static int run(struct err *err)
{
	AUTO(setup_free) struct setup setup = { 0 };
	AUTO(event_base_free_ptr) struct event_base *base = NULL;
	AUTO(msg_free) struct msg first = { 0 };

	if (confine(err) < 0)
		return -1;
	if (channel_recv(BROKER_LINK_FD, &first, NO_TIMEOUT, err) < 0)
		return err_wrap(err, "cannot hear the supervisor");
	if (first.type != BROKER_RULES && set_up_secrets(&first, &setup, err) < 0)
		return -1;
	base = link_new_edge_base();
	if (!base)
		return err_sys(err, "cannot create an event loop");
	return serve(base, &setup, &first, err);
}

int main(void)
{
	struct err err = { 0 };

	signal(SIGPIPE, SIG_IGN);
	if (run(&err) < 0 && err.code != EPIPE && err.code != ECONNRESET)
		return say_failure(&err, 1);
	return 0;
}
