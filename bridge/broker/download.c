#include "bridge/broker/download.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

/* Range is not among them: with it, a guest could fetch an echoed login in unmasked pieces. */
static const char *const passed_headers[] = { "accept", "cache-control", "user-agent", NULL };
static const char *const conditions[] = { "if-modified-since", "if-none-match", NULL };

static int start_call(struct download *download, const char *origin, const char *login,
		      struct buf *text, struct err *err)
{
	const struct mirror *mirror = download->mirror;
	const struct call_target to = { origin, mirror->proxy, mirror->header, login };

	call_free(download->call);
	download->call = call_start(download->pool, &to, text, download->wake, err);
	return download->call ? 0 : -1;
}

/* A registry gets nothing until it has said what it wants. */
static int ask_mirror(struct download *download, struct err *err)
{
	const struct headers *headers = &download->request->headers;
	const struct mirror *mirror = download->mirror;
	const char *login = download->repository
				    ? registry_tokens_get(&mirror->tokens, download->repository)
				    : mirror->login;
	AUTO(buf_free) struct buf text = { 0 };

	buf_printf(&text, "%s %s HTTP/1.1\r\n", download->request->method,
		   buf_str(&download->request->target));
	for (size_t i = 0; i < headers->names.len; i++) {
		const char *name = headers->names.items[i];

		/* We need to see config.json even if the guest has a copy. */
		if (headers_name_matches(name, passed_headers) ||
		    (headers_name_matches(name, conditions) && !download->page.is_cargo_config))
			buf_printf(&text, "%s: %s\r\n", name, headers->values.items[i]);
	}
	buf_puts(&text, "\r\n");
	return start_call(download, mirror->origin, login, &text, err);
}

static int start(struct download *download, struct err *err)
{
	const struct mirror *mirror = download->mirror;
	const char *below = str_after(buf_str(&download->request->target), mirror->path) ?: "";

	download->page.last = !download->request->keeps_alive;
	download->page.is_cargo_config =
		mirror->kind == MIRROR_CARGO &&
		(str_eq(below, "config.json") || str_eq(below, "index/config.json"));
	if (mirror->kind == MIRROR_REGISTRY)
		download->repository = registry_repository(below);
	return ask_mirror(download, err);
}

static int try_again(struct download *download, const char *authorization, struct err *err)
{
	registry_tokens_set(&download->mirror->tokens, download->repository, authorization);
	download->step = DOWNLOAD_SECOND_TRY;
	return ask_mirror(download, err);
}

/*
 * As dockerd does, takes the challenge of the bare "/v2/". A pull-through cache may pass on that of
 * whichever registry the guest's request names, and the login would go to that one's token server.
 */
static int ask_for_challenge(struct download *download, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_printf(&text, "GET %s HTTP/1.1\r\n\r\n", download->mirror->path);
	download->step = DOWNLOAD_GETTING_CHALLENGE;
	return start_call(download, download->mirror->origin, "", &text, err);
}

static int answer_challenge(struct download *download, struct err *err)
{
	const char *challenge = headers_get(&download->call->answer.headers, "www-authenticate");
	const struct mirror *mirror = download->mirror;
	AUTO(token_request_free) struct token_request request = { 0 };

	if (!challenge || strncasecmp(challenge, "Bearer ", strlen("Bearer ")) != 0)
		return try_again(download, mirror->login, err);
	if (registry_ask_for_token(mirror->origin, challenge, download->repository,
				   mirror->refresh_token, &request, err) < 0)
		return -1;
	download->step = DOWNLOAD_GETTING_TOKEN;
	return start_call(download, request.origin, mirror->login, &request.text, err);
}

static int take_token(struct download *download, bool is_whole, struct err *err)
{
	const struct call *call = download->call;
	AUTO_FREE char *authorization = NULL;

	if (call->body.len > REGISTRY_ANSWER_MAX)
		return err_set(err, "its token server sent more than %d bytes",
			       REGISTRY_ANSWER_MAX);
	if (!is_whole)
		return 0;
	if (call->answer.parser.status_code != HTTP_STATUS_OK)
		return err_set(err, "its token server answered %d; check your docker login",
			       call->answer.parser.status_code);
	authorization = registry_read_token(&call->body, err);
	return authorization ? try_again(download, authorization, err) : -1;
}

static int pass_on(struct download *download, bool is_whole, struct err *err)
{
	struct buf *config = &download->cargo_config;
	struct call *call = download->call;

	if (download->page.status == 0)
		page_send_head(&download->page, download->mirror, call->upstream.key,
			       &call->answer);
	if (download->page.is_cargo_config && download->page.status == HTTP_STATUS_OK) {
		buf_append(config, buf_str(&call->body), call->body.len);
		if (config->len > DOWNLOAD_CARGO_CONFIG_MAX)
			return err_set(err, "its config.json has more than %d bytes",
				       DOWNLOAD_CARGO_CONFIG_MAX);
		if (is_whole)
			mirror_learn_crate_path(download->mirror, config);
	}
	page_send_body(&download->page, &call->body, is_whole);
	return is_whole;
}

static int advance(struct download *download, struct err *err)
{
	const struct http_message *answer;
	int is_whole;

	if (!download->call && start(download, err) < 0)
		return -1;
	is_whole = call_advance(download->call, err);
	answer = &download->call->answer;
	if (is_whole < 0 || !answer->has_head)
		return is_whole < 0 ? -1 : 0;
	if (download->step == DOWNLOAD_GETTING_TOKEN)
		return take_token(download, is_whole, err);
	if (download->step == DOWNLOAD_GETTING_CHALLENGE)
		return answer_challenge(download, err);
	if (download->step == DOWNLOAD_FIRST_TRY && download->repository &&
	    answer->parser.status_code == HTTP_STATUS_UNAUTHORIZED)
		return ask_for_challenge(download, err);
	return pass_on(download, is_whole, err);
}

int download_advance(struct download *download, struct err *err)
{
	AUTO(rewrite_free) struct rewrite masks = { 0 };
	AUTO(buf_free) struct buf why = { 0 };
	int status = advance(download, err);

	if (status >= 0)
		return status;
	page_add_masks(&masks, download->mirror,
		       download->call ? download->call->upstream.key : "");
	buf_puts(&why, err->text);
	rewrite_last_piece(&masks, &why);
	return err_set(err, "the mirror %s failed: %s", download->mirror->origin, buf_str(&why));
}

void download_free(struct download *download)
{
	call_free(download->call);
	page_free(&download->page);
	free(download->repository);
	buf_free(&download->cargo_config);
	*download = (struct download){ 0 };
}
