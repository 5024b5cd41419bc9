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

static int receive_setup(struct setup *setup, struct err *err)
{
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	int status;

	if (channel_recv(BROKER_LINK_FD, &msg, NO_TIMEOUT, err) < 0)
		return err_wrap(err, "cannot hear the supervisor");
	status = setup_read(&msg, setup, err) < 0 ? -1 : setup_limit_ports(setup, err);
	if (status < 0)
		msg_set_failed(&answer, err);
	return channel_send(BROKER_LINK_FD, &answer, err) < 0 ? -1 : status;
}

static int take_stream(void *context, const struct msg *msg, int *sock, struct err *err)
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
static int serve(struct event_base *base, const struct setup *setup, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };
	struct broker broker = { setup, { .pool = &pool } };

	if (pool_open(&pool, base, err) < 0)
		return -1;
	link_init(&broker.clients.link, base, BROKER_LINK_FD);
	link_serve(&broker.clients.link, take_stream, &broker, err);
	clients_free(&broker.clients);
	link_free(&broker.clients.link);
	return -1;
}

static int run(struct err *err)
{
	AUTO(setup_free) struct setup setup = { 0 };
	AUTO(event_base_free_ptr) struct event_base *base = NULL;

	if (confine(err) < 0 || receive_setup(&setup, err) < 0)
		return -1;
	base = link_new_edge_base();
	if (!base)
		return err_sys(err, "cannot create an event loop");
	return serve(base, &setup, err);
}

int main(void)
{
	struct err err = { 0 };

	signal(SIGPIPE, SIG_IGN);
	if (run(&err) < 0 && err.code != EPIPE && err.code != ECONNRESET)
		return say_failure(&err, 1);
	return 0;
}
