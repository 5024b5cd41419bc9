#include "bridge/broker/client.h"

#include <poll.h>
#include <sys/socket.h>

#include "bridge/broker/download.h"
#include "bridge/broker/protocol.h"
#include "bridge/broker/transfer.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"

#define READ_LEN (64 << 10)

/* How far the present request has come with its secret's filter. */
enum stage {
	STAGE_HEAD,
	STAGE_BODY, /* nothing goes upstream until all of it has come */
	STAGE_PASSED,
};

struct client {
	LIST_ENTRY(client) peers;
	struct clients *clients;
	const struct upstream *upstream; /* NULL for the mirrors */

	struct front front;
	struct event wake;
	struct buf in;
	struct buf out;
	bool closing;    /* out ends with the last response */
	bool closed;     /* that response has gone out */
	size_t lingered; /* bytes dropped since closing began */

	struct request request;
	enum stage stage;
	struct response response;
	struct transfer *transfer;
	struct download download;
	bool reported;
};

/* A download masks its own logins. */
static const char *key_of(const struct client *client)
{
	return client->upstream ? client->upstream->key : "";
}

static const char *name_of(const struct client *client)
{
	if (client->upstream)
		return client->upstream->name;
	return client->download.mirror ? client->download.mirror->group : "mirror";
}

/* The status that the guest has been sent, or 0. */
static int status_sent(const struct client *client)
{
	return client->response.head_sent ? client->response.status : client->download.page.status;
}

/* Reports the request once: with error, in which the key must be masked, or else with its status.
 */
static void report(struct client *client, const char *error)
{
	struct clients *clients = client->clients;
	AUTO(msg_free) struct msg msg = { .type = BROKER_REQUEST };
	AUTO_FREE char *path = NULL;

	if (client->reported)
		return;
	client->reported = true;
	if (clients->link.unsent.len >= REPORTS_BACKLOG_MAX) {
		clients->reports_dropped++;
		return;
	}
	path = xstrdup(buf_str(&client->request.http.target));
	mask_in_place(key_of(client), path, strlen(path));
	path[MIN(strcspn(path, "?"), REPORTS_PATH_MAX)] = '\0';
	msg_add(&msg, "name", name_of(client));
	msg_add(&msg, "method", client->request.http.method);
	msg_add(&msg, "path", path);
	if (error)
		msg_add(&msg, "error", error);
	else
		msg_add_u64(&msg, "status", status_sent(client));
	if (clients->reports_dropped > 0)
		msg_add_u64(&msg, "dropped", clients->reports_dropped);
	clients->reports_dropped = 0;
	link_post(&clients->link, &msg);
}

static void begin_exchange(struct client *client)
{
	request_init(&client->request);
	client->request.takes_url = !client->upstream;
	client->stage = STAGE_HEAD;
	client->response = (struct response){ .out = &client->out, .mask.key = key_of(client) };
	client->reported = false;
}

static void end_exchange(struct client *client)
{
	transfer_free(take_ptr(&client->transfer));
	download_free(&client->download);
	request_free(&client->request);
	response_free(&client->response);
}

static void client_free(struct client *client)
{
	if (client->transfer || client->download.mirror)
		report(client, "the guest hung up before the answer");
	end_exchange(client);
	event_del(&client->wake);
	front_close(&client->front);
	buf_free(&client->in);
	buf_free(&client->out);
	LIST_REMOVE(client, peers);
	client->clients->count--;
	free(client);
}

/* Once the upstream's head has gone out, all that can be done is to leave its body unfinished. */
static void fail(struct client *client, llhttp_status_t status, struct err *err)
{
	mask_in_place(key_of(client), err->text, strlen(err->text));
	report(client, status_sent(client) ? NULL : err->text);
	if (!status_sent(client))
		response_refuse(&client->out, status, err->text,
				str_eq(client->request.http.method, "HEAD"));
	end_exchange(client);
	client->closing = true;
}

static size_t bytes_held(const struct clients *clients)
{
	const struct client *client;
	size_t sum = 0;

	LIST_FOREACH(client, &clients->list, peers)
		sum += client->request.body.len;
	return sum;
}

/* filter_head() and filter_body() return 0, or the status to refuse with. */

static llhttp_status_t filter_head(struct client *client, struct err *err)
{
	struct request *request = &client->request;
	int verdict = request_filter_check_head(&client->upstream->filter, request->http.method,
						request->http.target.data, err);

	if (verdict < 0)
		return HTTP_STATUS_FORBIDDEN;
	if (!request->http.is_complete &&
	    headers_has_item(&request->http.headers, "expect", "100-continue"))
		buf_puts(&client->out, "HTTP/1.1 100 Continue\r\n\r\n");
	client->stage = verdict > 0 ? STAGE_BODY : STAGE_PASSED;
	return 0;
}

static llhttp_status_t filter_body(struct client *client, struct err *err)
{
	struct request *request = &client->request;
	const char *target = request->http.target.data;

	if (MAX(request->body_len, (int64_t)request->body.len) > CLIENT_HELD_MAX) {
		err_format(err, 0, "the body has more than %d MiB", CLIENT_HELD_MAX >> 20);
		request_filter_offer_unread(request->http.method, target, err);
		return HTTP_STATUS_PAYLOAD_TOO_LARGE;
	}
	if (!headers_all_are(&request->http.headers, "content-encoding", "identity")) {
		err_format(err, 0, "the body is compressed");
		request_filter_offer_unread(request->http.method, target, err);
		return HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE;
	}
	if (bytes_held(client->clients) > CLIENTS_HELD_MAX) {
		err_format(err, 0,
			   "the task is sending more than %d MiB of bodies at once; try again",
			   CLIENTS_HELD_MAX >> 20);
		return HTTP_STATUS_SERVICE_UNAVAILABLE;
	}
	if (!request->http.is_complete)
		return 0;
	if (request_filter_check_body(&client->upstream->filter, request->http.method, target,
				      &request->body, err) < 0)
		return HTTP_STATUS_FORBIDDEN;
	request_pin_to_json(request);
	if (request->body_len == REQUEST_CHUNKED)
		request->body_len = (int64_t)request->body.len;
	client->stage = STAGE_PASSED;
	return 0;
}

/* Runs the secret's filter on what has come. Returns whether the request may go upstream. */
static bool passes_filter(struct client *client)
{
	llhttp_status_t refusal = 0;
	struct err err;

	if (client->stage == STAGE_HEAD)
		refusal = filter_head(client, &err);
	if (client->stage == STAGE_BODY)
		refusal = filter_body(client, &err);
	if (refusal) {
		err_prepend(&err, "secret '%s'", client->upstream->name);
		fail(client, refusal, &err);
	}
	return client->stage == STAGE_PASSED;
}

static int start_transfer(struct client *client, struct err *err)
{
	struct request *request = &client->request;

	client->response.head_only = str_eq(request->http.method, "HEAD");
	client->transfer = transfer_start(client->clients->pool, client->upstream, request,
					  &client->response, &client->wake, err);
	return client->transfer ? 0 : -1;
}

/* Returns as transfer_advance() does. */
static int advance_transfer(struct client *client, struct err *err)
{
	/* After an answer that comes before the request's end, the rest is not worth reading. */
	if (!client->response.head_sent)
		client->response.last =
			!client->request.http.keeps_alive || !client->request.http.is_complete;
	if (!client->transfer && start_transfer(client, err) < 0)
		return -1;
	return transfer_advance(client->transfer, err);
}

/* serve_secret() and serve_mirror() return whether the whole response has gone out. */

static bool serve_secret(struct client *client)
{
	struct err err;
	int status = passes_filter(client) ? advance_transfer(client, &err) : 0;

	if (status < 0) {
		err_prepend(&err, "the upstream of secret '%s' failed", client->upstream->name);
		fail(client, HTTP_STATUS_BAD_GATEWAY, &err);
	}
	return status > 0;
}

static bool serve_mirror(struct client *client)
{
	struct download *download = &client->download;
	struct err err;
	int status;

	if (!download->mirror)
		*download = (struct download){
			.pool = client->clients->pool,
			.mirror = mirrors_choose(&client->clients->mirrors, &client->request.http,
						 &err),
			.request = &client->request.http,
			.wake = &client->wake,
			.page.out = &client->out,
		};
	status = download->mirror ? download_advance(download, &err) : -1;
	if (status < 0)
		fail(client, download->mirror ? HTTP_STATUS_BAD_GATEWAY : HTTP_STATUS_FORBIDDEN,
		     &err);
	return status > 0;
}

/* Moves the request and its response on. Returns true once the next request can begin. */
static bool advance_exchange(struct client *client)
{
	struct err err;
	bool is_done;

	if (request_feed(&client->request, &client->in, &err) < 0) {
		fail(client, client->request.http.error_status, &err);
		return false;
	}
	if (!client->request.http.has_head)
		return false;
	is_done = client->upstream ? serve_secret(client) : serve_mirror(client);
	if (status_sent(client))
		report(client, NULL);
	if (!is_done)
		return false;
	client->closing = client->response.last || client->download.page.last;
	end_exchange(client);
	begin_exchange(client);
	return true;
}

/* send_some(), receive_some() and linger() return 1 on progress, 0 to wait, or -1 to close. */

static int send_some(struct client *client)
{
	ssize_t sent;

	if (client->out.len == 0)
		return 0;
	sent = front_send(&client->front, &client->out);
	if (sent < 0)
		return errno == EAGAIN ? 0 : -1;
	buf_consume(&client->out, sent);
	return 1;
}

static int receive_some(struct client *client)
{
	ssize_t len = front_receive(&client->front, &client->in, READ_LEN);

	if (len > 0)
		return 1;
	return len < 0 && errno == EAGAIN ? 0 : -1;
}

static int linger(struct client *client)
{
	client->lingered += client->in.len;
	buf_consume(&client->in, client->in.len);
	/* Only once: each call would wake us again. */
	if (client->out.len == 0 && !client->closed) {
		front_shut_down(&client->front);
		client->closed = true;
	}
	return client->lingered < CLIENT_LINGER_MAX ? receive_some(client) : -1;
}

/* A guest's close reaches us as a half-close, so a half-close counts as hanging up. */
static bool has_hung_up(const struct client *client)
{
	return poll(&(struct pollfd){ .fd = client->front.sock, .events = POLLRDHUP }, 1, 0) > 0;
}

/* A guest that leaves responses unread gets no further request started, and no download moves. */
static bool is_backed_up(const struct client *client)
{
	return !client->transfer && client->out.len >= TRANSFER_BACKLOG_MAX;
}

static bool wants_input(const struct client *client)
{
	return !client->request.http.is_complete && !is_backed_up(client) &&
	       (client->stage == STAGE_BODY || client->request.body.len < TRANSFER_BACKLOG_MAX);
}

static int step(struct client *client)
{
	int sent;

	if (!client->closing && !is_backed_up(client) && advance_exchange(client))
		return 1;
	sent = send_some(client);
	if (sent != 0)
		return sent;
	if (client->closing)
		return linger(client);
	if (wants_input(client))
		return receive_some(client);
	return has_hung_up(client) ? -1 : 0;
}

static void on_wake(evutil_socket_t sock, short what, void *context)
{
	int status;

	(void)sock;
	(void)what;
	do
		status = step(context);
	while (status > 0);
	if (status < 0)
		client_free(context);
}

static void turn_away(int sock)
{
	AUTO_FREE char *why =
		xasprintf("the key broker has %d connections open; close some", CLIENTS_MAX);
	AUTO(buf_free) struct buf answer = { 0 };

	response_refuse(&answer, HTTP_STATUS_SERVICE_UNAVAILABLE, why, false);
	send(sock, answer.data, answer.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	close(sock);
}

void clients_add(struct clients *clients, const struct upstream *upstream, int sock)
{
	struct client *client;

	if (clients->count == CLIENTS_MAX) {
		turn_away(sock);
		return;
	}
	client = xcalloc(1, sizeof(*client));
	client->clients = clients;
	client->upstream = upstream;
	client->front = (struct front){ .sock = sock, .certificates = &clients->certificates };
	begin_exchange(client);
	LIST_INSERT_HEAD(&clients->list, client, peers);
	clients->count++;
	event_assign(&client->wake, clients->pool->base, sock,
		     EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_wake, client);
	if (fd_set_nonblocking(sock) < 0 || event_add(&client->wake, NULL) < 0)
		client_free(client);
}

void clients_end_downloads(struct clients *clients, const char *group)
{
	struct client *next;

	for (struct client *client = LIST_FIRST(&clients->list); client; client = next) {
		const struct mirror *mirror = client->download.mirror;

		next = LIST_NEXT(client, peers);
		if (mirror &&
		    (mirror->group == group || !mirrors_allow(&clients->mirrors, mirror))) {
			report(client, "the rules changed before the answer");
			client_free(client);
		}
	}
}

void clients_free(struct clients *clients)
{
	while (!LIST_EMPTY(&clients->list))
		client_free(LIST_FIRST(&clients->list));
	mirrors_free(&clients->mirrors);
	front_certificates_free(&clients->certificates);
}
