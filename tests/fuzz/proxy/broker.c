/* What passes must keep the upstream's host and path, as libcurl reads them, and forge no field. */
#include <curl/curl.h>

#include "bridge/broker/request.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/proxy/parts.h"

#define UPSTREAM_HOST "upstream.test"
#define UPSTREAM_PATH "/api"
#define KEY_HEADER "x-api-key"

DEFINE_AUTO(CURLU, curl_url_cleanup)
DEFINE_AUTO(char, curl_free)

static void check_target(const char *target)
{
	AUTO_FREE char *text = xasprintf("https://" UPSTREAM_HOST UPSTREAM_PATH "%s", target);
	AUTO(curl_url_cleanup_ptr) CURLU *url = curl_url();
	AUTO(curl_free_ptr) char *host = NULL;
	AUTO(curl_free_ptr) char *path = NULL;

	require(fuzz_is_printable(target, "") && !strchr(target, ' '));
	require(curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK);
	require(curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK);
	require(curl_url_get(url, CURLUPART_PATH, &path, CURLU_URLDECODE) == CURLUE_OK);
	require(str_eq(host, UPSTREAM_HOST) && str_after(path, UPSTREAM_PATH "/"));
	require(!strstr(path, "/../") && !str_ends_with(path, "/.."));
}

static void check_headers(const struct request *request)
{
	const struct headers *headers = &request->http.headers;

	require(headers->names.len <= HTTP_HEADERS_MAX);
	for (size_t i = 0; i < headers->names.len; i++) {
		const char *name = headers->names.items[i];

		require(name[0] && !strpbrk(name, ": \t\r\n"));
		require(!strpbrk(headers->values.items[i], "\r\n"));
		require(headers_get(headers, name) != NULL);
		if (!request_passes_header(request, name, KEY_HEADER))
			continue;
		for (const char *const *ours = ARGV(KEY_HEADER, "x_api_key", "host", "upgrade",
						    "content-length", "transfer-encoding");
		     *ours; ours++)
			require(strcasecmp(name, *ours) != 0);
	}
}

/* Returns false once the connection would end. */
static bool serve_request(struct cursor *rest, size_t piece_len, struct buf *in)
{
	AUTO(request_free) struct request request;
	struct err err;
	int status;

	request_init(&request);
	while ((status = request_feed(&request, in, &err)) == 0 && !request.http.is_complete &&
	       rest->left > 0) {
		struct cursor piece = fuzz_bytes(rest, piece_len);

		buf_append(in, piece.at, piece.left);
	}
	if (status < 0)
		require(request.http.error_status >= HTTP_STATUS_BAD_REQUEST &&
			fuzz_is_printable(err.text, ""));
	/* After a head that has passed, only chunks can be at fault. */
	if (!request.http.has_head || (status < 0 && request.body_len != REQUEST_CHUNKED))
		return false;
	require(!str_eq(request.http.method, "CONNECT") && !str_eq(request.http.method, "TRACE"));
	check_target(buf_str(&request.http.target));
	check_headers(&request);
	if (request.http.is_complete && request.body_len != REQUEST_CHUNKED)
		require((int64_t)request.body.len == MAX(request.body_len, 0));
	return status == 0 && request.http.is_complete && request.http.keeps_alive;
}

void fuzz_broker(struct cursor input, size_t piece_len)
{
	AUTO(buf_free) struct buf in = { 0 };

	while (serve_request(&input, piece_len, &in))
		continue;
}
