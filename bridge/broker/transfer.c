#include "bridge/broker/transfer.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

struct transfer {
	struct pool *pool;
	const struct upstream *upstream;
	struct request *request;
	struct response *response;

	CURL *easy;
	struct curl_slist *headers;
	struct pool_waiter waiter;
	size_t body_sent; /* of request->body */
	int paused;       /* CURLPAUSE_* */
	char curl_error[CURL_ERROR_SIZE];
	struct err fault; /* what was wrong with the response, if it has text */
};

/* Clients stop sending when they see a redirect or an error, so the rest of the body may never
 * come. */
static bool is_rejected(const struct transfer *transfer)
{
	return transfer->response->head_sent &&
	       transfer->response->status >= HTTP_STATUS_MULTIPLE_CHOICES;
}

static bool can_send(const struct transfer *transfer)
{
	return transfer->request->body.len > 0 || transfer->request->http.is_complete ||
	       is_rejected(transfer);
}

static bool can_receive(const struct transfer *transfer)
{
	return transfer->response->out->len < TRANSFER_BACKLOG_MAX;
}

static size_t on_body_wanted(char *to, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	struct buf *body = &transfer->request->body;
	size_t len = MIN(size * count, body->len - transfer->body_sent);

	if (!can_send(transfer)) {
		transfer->paused |= CURLPAUSE_SEND;
		return CURL_READFUNC_PAUSE;
	}
	if (len > 0) {
		memcpy(to, body->data + transfer->body_sent, len);
		transfer->body_sent += len;
		/* Freed only once all is sent: shifting a large body each time is slow. */
		if (transfer->body_sent == body->len) {
			buf_free(body);
			transfer->body_sent = 0;
		}
		event_active(transfer->waiter.wake, 0, 0);
	} else if (!transfer->request->http.is_complete) {
		/* The body is cut short. The upstream must not read the next request, key and all,
		 * as its rest. */
		if (curl_easy_setopt(transfer->easy, CURLOPT_FORBID_REUSE, 1L) != CURLE_OK)
			return CURL_READFUNC_ABORT;
	}
	return len;
}

static size_t on_line(char *line, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	size_t len = size * count;

	if (response_add_line(transfer->response, line, len, &transfer->fault) < 0)
		return CURL_WRITEFUNC_ERROR;
	event_active(transfer->waiter.wake, 0, 0);
	return len;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	size_t len = size * count;

	if (!can_receive(transfer)) {
		transfer->paused |= CURLPAUSE_RECV;
		return CURL_WRITEFUNC_PAUSE;
	}
	if (response_add_body(transfer->response, data, len, &transfer->fault) < 0)
		return CURL_WRITEFUNC_ERROR;
	event_active(transfer->waiter.wake, 0, 0);
	return len;
}

/* Each set_*() function returns whether libcurl accepted all of its options. */
#define SET(option, value) (curl_easy_setopt(transfer->easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_headers(struct transfer *transfer)
{
	const struct headers *headers = &transfer->request->http.headers;
	const struct upstream *upstream = transfer->upstream;
	AUTO(strv_free) struct strv lines = { 0 };

	if (*upstream->key)
		strv_push_owned(&lines, xasprintf("%s: %s%s", upstream->header, upstream->prefix,
						  upstream->key));
	/* To libcurl, "Name:" means to leave its own out, and "Name;" to send an empty one. */
	for (size_t i = 0; i < headers->names.len; i++) {
		const char *name = headers->names.items[i];
		const char *value = headers->values.items[i];

		if (request_passes_header(transfer->request, name, upstream->header))
			strv_push_owned(&lines,
					xasprintf("%s%s%s", name, *value ? ": " : ";", value));
	}
	strv_extend(&lines, ARGV("Accept-Encoding: identity", "Accept:", "Expect:"));
	for (size_t i = 0; i < lines.len; i++) {
		struct curl_slist *longer = curl_slist_append(transfer->headers, lines.items[i]);

		if (!longer)
			return false;
		transfer->headers = longer;
	}
	return SET(HTTPHEADER, transfer->headers);
}

static bool set_request(struct transfer *transfer)
{
	const struct request *request = transfer->request;
	AUTO_FREE char *url = xasprintf("%s%s", transfer->upstream->url, request->http.target.data);

	if (!SET(URL, url) || !SET(PATH_AS_IS, 1L) || !SET(CUSTOMREQUEST, request->http.method))
		return false;
	if (str_eq(request->http.method, "HEAD"))
		return SET(NOBODY, 1L);
	return request->body_len == REQUEST_NO_BODY ||
	       (SET(UPLOAD, 1L) && SET(INFILESIZE_LARGE, (curl_off_t)request->body_len));
}

static bool set_trust(struct transfer *transfer)
{
	bool is_plain = str_after(transfer->upstream->url, "http:");

	return SET(PROTOCOLS_STR, is_plain ? "http" : "https") && SET(FOLLOWLOCATION, 0L) &&
	       SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) && SET(SSL_VERIFYPEER, 1L) &&
	       SET(SSL_VERIFYHOST, 2L) && SET(CAINFO, SETUP_CA_FILE) && SET(CAPATH, NULL) &&
	       SET(PROXY_CAINFO, SETUP_CA_FILE) && SET(PROXY_CAPATH, NULL);
}

/*
 * Even when empty, the proxy options keep libcurl from reading the environment. HTTP/2 would have
 * it buffer a whole window of a paused stream. QUICK_EXIT keeps it from waiting for a name look-up
 * that is no longer wanted.
 */
static bool set_route(struct transfer *transfer)
{
	return SET(PROXY, transfer->upstream->proxy) &&
	       SET(NOPROXY, transfer->upstream->no_proxy) &&
	       SET(HEADEROPT, (long)CURLHEADER_SEPARATE) && SET(SUPPRESS_CONNECT_HEADERS, 1L) &&
	       SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(TCP_KEEPALIVE, 1L) &&
	       SET(CONNECTTIMEOUT_MS, TRANSFER_CONNECT_TIMEOUT_MS) && SET(NOSIGNAL, 1L) &&
	       SET(QUICK_EXIT, 1L);
}

static bool set_callbacks(struct transfer *transfer)
{
	return SET(READFUNCTION, on_body_wanted) && SET(READDATA, transfer) &&
	       SET(HEADERFUNCTION, on_line) && SET(HEADERDATA, transfer) &&
	       SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, transfer) &&
	       SET(PRIVATE, &transfer->waiter) && SET(ERRORBUFFER, transfer->curl_error);
}

struct transfer *transfer_start(struct pool *pool, const struct upstream *upstream,
				struct request *request, struct response *response,
				struct event *wake, struct err *err)
{
	struct transfer *transfer = xcalloc(1, sizeof(*transfer));

	transfer->pool = pool;
	transfer->upstream = upstream;
	transfer->request = request;
	transfer->response = response;
	transfer->waiter.wake = wake;
	transfer->easy = curl_easy_init();
	if (transfer->easy && set_request(transfer) && set_headers(transfer) &&
	    set_trust(transfer) && set_route(transfer) && set_callbacks(transfer) &&
	    curl_multi_add_handle(pool->multi, transfer->easy) == CURLM_OK)
		return transfer;
	transfer_free(transfer);
	err_format(err, 0, "libcurl does not accept the request");
	return NULL;
}

static int explain(const struct transfer *transfer, CURLcode result, struct err *err)
{
	/* libcurl's details can quote the proxy's URL, and so its password. */
	bool detailed = *transfer->curl_error && !strchr(transfer->upstream->proxy, '@');

	if (*transfer->fault.text)
		return err_set(err, "%s", transfer->fault.text);
	if (result == CURLE_PEER_FAILED_VERIFICATION)
		return err_set(err, "its certificate is not trusted, so the key was not sent: %s",
			       transfer->curl_error);
	return err_set(err, "%s", detailed ? transfer->curl_error : curl_easy_strerror(result));
}

int transfer_advance(struct transfer *transfer, struct err *err)
{
	int resumed = (can_send(transfer) ? CURLPAUSE_SEND : 0) |
		      (can_receive(transfer) ? CURLPAUSE_RECV : 0);
	CURLcode result = transfer->waiter.result;

	if (!transfer->waiter.done && (transfer->paused & resumed)) {
		/* Cleared first, since resuming runs the callbacks, which may pause again. */
		transfer->paused &= ~resumed;
		result = curl_easy_pause(transfer->easy, transfer->paused);
	}
	if (result != CURLE_OK)
		return explain(transfer, result, err);
	if (!transfer->waiter.done)
		return 0;
	return response_end(transfer->response, err) < 0 ? -1 : 1;
}

void transfer_free(struct transfer *transfer)
{
	if (!transfer)
		return;
	curl_multi_remove_handle(transfer->pool->multi, transfer->easy);
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	free(transfer);
}
