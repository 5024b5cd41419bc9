#include "bridge/egress/resolver.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

struct lookup {
	TAILQ_ENTRY(lookup) entry;
	bool is_waiting;
	struct endpoint name;
	struct lookup_result answer;

	/* Only the loop's thread touches these. done is NULL once it is cancelled. */
	void (*done)(void *context, const struct lookup_result *answer);
	void *context;
};

TAILQ_HEAD(lookups, lookup);

static struct {
	pthread_mutex_t lock;
	pthread_cond_t asked;
	struct lookups waiting;
	struct lookups finished;
	size_t unfinished;
	size_t threads;
	int bell; /* an eventfd, by which a thread wakes the loop */
	struct event *rung;
} resolver = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.asked = PTHREAD_COND_INITIALIZER,
	.waiting = TAILQ_HEAD_INITIALIZER(resolver.waiting),
	.finished = TAILQ_HEAD_INITIALIZER(resolver.finished),
};

DEFINE_AUTO(struct addrinfo, freeaddrinfo)
DEFINE_AUTO(struct ifaddrs, freeifaddrs)

static struct address *list_addresses(const struct ifaddrs *interfaces, size_t *count)
{
	struct address *addresses = NULL;

	for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
		addresses = xreallocarray(addresses, *count + 1, sizeof(*addresses));
		if (at->ifa_addr && address_from_socket(at->ifa_addr, &addresses[*count]))
			++*count;
	}
	return addresses;
}

/* The machine's own addresses are listed each time, because they come and go. */
static const char *resolve(const char *name, struct lookup_result *answer)
{
	AUTO(freeaddrinfo_ptr) struct addrinfo *found = NULL;
	AUTO(freeifaddrs_ptr) struct ifaddrs *interfaces = NULL;
	AUTO_FREE struct address *own = NULL;
	size_t own_count = 0;
	int code =
		getaddrinfo(name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (code != 0)
		return gai_strerror(code);
	if (getifaddrs(&interfaces) < 0)
		return "the host's own addresses cannot be listed";
	own = list_addresses(interfaces, &own_count);
	for (struct addrinfo *at = found; at && answer->count < RESOLVER_ADDRESSES_MAX;
	     at = at->ai_next) {
		struct resolved_address *candidate = &answer->candidates[answer->count];

		if (!address_from_socket(at->ai_addr, &candidate->address))
			continue;
		candidate->restriction = address_restriction(&candidate->address, own, own_count);
		answer->count++;
	}
	return answer->count > 0 ? NULL : "it has no address";
}

/* stop_waiting() and finish() are called with the lock held. */
static void stop_waiting(struct lookup *lookup)
{
	TAILQ_REMOVE(&resolver.waiting, lookup, entry);
	lookup->is_waiting = false;
}

static void finish(struct lookup *lookup, const char *failure)
{
	lookup->answer.failure = failure;
	TAILQ_INSERT_TAIL(&resolver.finished, lookup, entry);
	resolver.unfinished--;
	eventfd_write(resolver.bell, 1);
}

static void *serve(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&resolver.lock);
	for (;;) {
		struct lookup *lookup;
		const char *failure;

		while (!(lookup = TAILQ_FIRST(&resolver.waiting)))
			pthread_cond_wait(&resolver.asked, &resolver.lock);
		stop_waiting(lookup);
		pthread_mutex_unlock(&resolver.lock);
		failure = resolve(lookup->name.host, &lookup->answer);
		pthread_mutex_lock(&resolver.lock);
		finish(lookup, failure);
	}
	return NULL;
}

static void on_bell(int bell, short what, void *unused)
{
	struct lookups finished = TAILQ_HEAD_INITIALIZER(finished);
	eventfd_t rings;

	(void)what;
	(void)unused;
	eventfd_read(bell, &rings);
	pthread_mutex_lock(&resolver.lock);
	TAILQ_CONCAT(&finished, &resolver.finished, entry);
	pthread_mutex_unlock(&resolver.lock);
	for (struct lookup *lookup = TAILQ_FIRST(&finished), *next; lookup; lookup = next) {
		next = TAILQ_NEXT(lookup, entry);
		if (lookup->done)
			lookup->done(lookup->context, &lookup->answer);
		free(lookup);
	}
}

int resolver_start(struct event_base *base, struct err *err)
{
	resolver.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (resolver.bell < 0)
		return err_sys(err, "cannot create an eventfd");
	resolver.rung = event_new(base, resolver.bell, EV_READ | EV_PERSIST, on_bell, NULL);
	if (!resolver.rung || event_add(resolver.rung, NULL) < 0)
		return err_set(err, "cannot watch the resolver");
	return 0;
}

struct lookup *resolver_ask(const char *name,
			    void (*done)(void *context, const struct lookup_result *answer),
			    void *context)
{
	struct lookup *lookup = xcalloc(1, sizeof(*lookup));
	pthread_t thread;

	lookup->name = endpoint_of(name, 0);
	lookup->done = done;
	lookup->context = context;
	pthread_mutex_lock(&resolver.lock);
	if (++resolver.unfinished > resolver.threads && resolver.threads < RESOLVER_THREADS_MAX &&
	    pthread_create(&thread, NULL, serve, NULL) == 0) {
		pthread_detach(thread);
		resolver.threads++;
	}
	if (resolver.threads > 0) {
		lookup->is_waiting = true;
		TAILQ_INSERT_TAIL(&resolver.waiting, lookup, entry);
		pthread_cond_signal(&resolver.asked);
	} else {
		finish(lookup, "the host cannot start a thread");
	}
	pthread_mutex_unlock(&resolver.lock);
	return lookup;
}

void resolver_cancel(struct lookup *lookup)
{
	lookup->done = NULL;
	pthread_mutex_lock(&resolver.lock);
	if (lookup->is_waiting) {
		stop_waiting(lookup);
		finish(lookup, "it was cancelled");
	}
	pthread_mutex_unlock(&resolver.lock);
}
