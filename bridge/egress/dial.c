#include "bridge/egress/dial.h"

#include <llhttp.h>
#include <netinet/tcp.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

#define IN_PROGRESS (-1)

struct dial {
	struct event_base *base;
	struct endpoint to;
	void (*wake)(void *context);
	void *context;

	struct lookup *lookup;
	struct lookup_result answer;
	size_t next;

	/* Of the latest attempt. */
	int sock;
	struct event *settled;
	int outcome; /* IN_PROGRESS, 0 or an errno */
};

static void on_answer(void *context, const struct lookup_result *answer)
{
	struct dial *dial = context;

	dial->lookup = NULL;
	dial->answer = *answer;
	dial->wake(dial->context);
}

struct dial *dial_new(struct event_base *base, const struct endpoint *to,
		      void (*wake)(void *context), void *context)
{
	struct dial *dial = xcalloc(1, sizeof(*dial));
	struct resolved_address *first = &dial->answer.candidates[0];

	*dial = (struct dial){
		.base = base, .to = *to, .wake = wake, .context = context, .sock = -1
	};
	if (address_parse(to->host, &first->address)) {
		first->restriction = address_restriction(&first->address, NULL, 0);
		dial->answer.count = 1;
	} else {
		dial->lookup = resolver_ask(to->host, on_answer, dial);
	}
	return dial;
}

static void on_settled(int sock, short what, void *context)
{
	struct dial *dial = context;
	socklen_t len = sizeof(dial->outcome);

	if (!(what & EV_WRITE))
		dial->outcome = ETIMEDOUT;
	else if (getsockopt(sock, SOL_SOCKET, SO_ERROR, &dial->outcome, &len) < 0)
		dial->outcome = errno;
	dial->wake(dial->context);
}

static void abandon_attempt(struct dial *dial)
{
	if (dial->settled)
		event_free(take_ptr(&dial->settled));
	close_fd(&dial->sock);
}

/* Returns IN_PROGRESS or an errno. */
static int attempt(struct dial *dial, const struct address *address)
{
	struct timeval timeout = { .tv_sec = DIAL_ATTEMPT_TIMEOUT_S };
	struct sockaddr_storage name;
	socklen_t len = address_to_socket(address, dial->to.port, &name);
	int on = 1;

	abandon_attempt(dial);
	dial->sock = socket(name.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (dial->sock < 0 ||
	    setsockopt(dial->sock, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0 ||
	    setsockopt(dial->sock, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)) < 0 ||
	    (connect(dial->sock, (struct sockaddr *)&name, len) < 0 && errno != EINPROGRESS))
		return errno;
	dial->settled = event_new(dial->base, dial->sock, EV_WRITE, on_settled, dial);
	if (!dial->settled ||
	    event_add(dial->settled, dial->next < dial->answer.count ? &timeout : NULL) < 0)
		return ENOMEM;
	return IN_PROGRESS;
}

static bool admits(const struct dial *dial, const struct policy *policy, size_t index,
		   struct refusal *refusal)
{
	return !policy || policy_check_address(policy, &dial->to, &dial->answer.candidates[index],
					       refusal) == 0;
}

static int explain(const struct dial *dial, const struct policy *policy, struct refusal *refusal)
{
	if (dial->answer.count == 0)
		return refusal_set(refusal, HTTP_STATUS_BAD_GATEWAY, "cannot resolve %s: %s",
				   dial->to.host, dial->answer.failure);
	/* No attempt was made, so the policy refused every address. Name the first. */
	if (dial->outcome == 0 && !admits(dial, policy, 0, refusal))
		return -1;
	return refusal_set(
		refusal,
		dial->outcome == ETIMEDOUT ? HTTP_STATUS_GATEWAY_TIMEOUT : HTTP_STATUS_BAD_GATEWAY,
		"cannot connect to %s: %s", endpoint_text(&dial->to).text, strerror(dial->outcome));
}

int dial_step(struct dial *dial, const struct policy *policy, int *sock,
	      struct resolved_address *reached, struct refusal *refusal)
{
	if (dial->lookup || dial->outcome == IN_PROGRESS)
		return 0;
	if (dial->sock >= 0 && dial->outcome == 0) {
		/* The policy may have changed while it connected. */
		if (!admits(dial, policy, dial->next - 1, refusal))
			return -1;
		*reached = dial->answer.candidates[dial->next - 1];
		*sock = take_fd(&dial->sock);
		return 1;
	}
	while (dial->next < dial->answer.count) {
		size_t index = dial->next++;
		struct refusal skipped;

		if (!admits(dial, policy, index, &skipped))
			continue;
		dial->outcome = attempt(dial, &dial->answer.candidates[index].address);
		if (dial->outcome == IN_PROGRESS)
			return 0;
	}
	return explain(dial, policy, refusal);
}

bool dial_is_resolving(const struct dial *dial)
{
	return dial->lookup;
}

void dial_free(struct dial *dial)
{
	if (!dial)
		return;
	if (dial->lookup)
		resolver_cancel(dial->lookup);
	abandon_attempt(dial);
	free(dial);
}
