#include "bridge/broker/page.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

/* Only these are passed on. Another could hold a second token, as Set-Cookie does. */
static const char *const passed_headers[] = {
	"cache-control", "content-type", "date",        "digest",        "docker-", "etag",
	"expires",       "link",         "location",    "last-modified", "oci-",    "repr-digest",
	"vary",          "retry-after",  "x-checksum-", "x-pypi-",       NULL,
};

static void add_mask(struct rewrite *rewrite, const char *secret)
{
	if (strlen(secret) >= PAGE_SECRET_MIN)
		rewrite_add_mask(rewrite, secret);
}

void page_add_masks(struct rewrite *rewrite, const struct mirror *mirror, const char *sent)
{
	const char *space = strchr(sent, ' ');

	add_mask(rewrite, space ? space + 1 : sent);
	for (size_t i = 0; i < mirror->secrets.len; i++)
		add_mask(rewrite, mirror->secrets.items[i]);
}

/* JSON may escape each slash. */
static void add_link(struct rewrite *rewrite, const struct mirror *mirror, const char *scheme,
		     const char *authority)
{
	const char *local = strstr(mirror->local, "://") + strlen("://");
	const char *local_scheme = str_after(mirror->local, "https:") ? "https" : "http";

	for (const char *const *slash = ARGV("/", "\\/"); *slash; slash++) {
		AUTO_FREE char *from =
			xasprintf("%s:%s%s%s%s", scheme, *slash, *slash, authority, *slash);
		AUTO_FREE char *to =
			xasprintf("%s:%s%s%s%s", local_scheme, *slash, *slash, local, *slash);

		if (!str_eq(from, to))
			rewrite_add(rewrite, from, to);
	}
}

/* Behind a reverse proxy, a mirror often gets its own scheme wrong, or spells its port out. */
static void add_links(struct rewrite *rewrite, const struct mirror *mirror)
{
	const char *authority = strstr(mirror->origin, "://") + strlen("://");
	struct endpoint_text with_port = endpoint_text(&mirror->at);

	for (const char *const *scheme = ARGV("http", "https"); *scheme; scheme++) {
		add_link(rewrite, mirror, *scheme, authority);
		if (!str_eq(authority, with_port.text))
			add_link(rewrite, mirror, *scheme, with_port.text);
	}
}

/* Whatever has a checksum must not count, such as a registry's manifests. */
static bool has_links(const struct page *page, const struct mirror *mirror,
		      const struct http_message *answer)
{
	const char *type = headers_get(&answer->headers, "content-type") ?: "";

	return page->is_cargo_config || (mirror->kind == MIRROR_PAGES &&
					 (strcasestr(type, "html") || strcasestr(type, "json")));
}

static void send_headers(const struct page *page, const struct mirror *mirror, const char *sent,
			 const struct headers *headers)
{
	AUTO(rewrite_free) struct rewrite rewrite = { 0 };
	AUTO(buf_free) struct buf lines = { 0 };

	for (size_t i = 0; i < headers->names.len; i++)
		if (headers_name_matches(headers->names.items[i], passed_headers))
			buf_printf(&lines, "%s: %s\r\n", headers->names.items[i],
				   headers->values.items[i]);
	page_add_masks(&rewrite, mirror, sent);
	add_links(&rewrite, mirror);
	rewrite_last_piece(&rewrite, &lines);
	buf_puts(page->out, buf_str(&lines));
}

void page_send_head(struct page *page, const struct mirror *mirror, const char *sent,
		    const struct http_message *answer)
{
	bool keeps_length = answer->has_length;

	page_add_masks(&page->rewrite, mirror, sent);
	if (has_links(page, mirror, answer)) {
		add_links(&page->rewrite, mirror);
		keeps_length = false;
	}
	/* Cargo would look for a token of its own. It ignores a key that it does not know. */
	if (page->is_cargo_config)
		rewrite_add(&page->rewrite, "\"auth-required\"", "\"auth-added-by-vmrun\"");

	page->status = answer->parser.status_code;
	page->is_chunked = !keeps_length && !answer->expects_no_body &&
			   page->status != HTTP_STATUS_NO_CONTENT &&
			   page->status != HTTP_STATUS_NOT_MODIFIED;
	buf_printf(page->out, "HTTP/1.1 %d From the mirror\r\n", page->status);
	send_headers(page, mirror, sent, &answer->headers);
	if (keeps_length)
		buf_printf(page->out, "Content-Length: %" PRIu64 "\r\n", answer->length);
	if (page->is_chunked)
		buf_puts(page->out, "Transfer-Encoding: chunked\r\n");
	buf_puts(page->out, page->last ? "Connection: close\r\n\r\n" : "\r\n");
}

void page_send_body(struct page *page, struct buf *piece, bool is_last)
{
	(is_last ? rewrite_last_piece : rewrite_piece)(&page->rewrite, piece);
	http_write_body(page->out, piece->data, piece->len, page->is_chunked);
	buf_truncate(piece, 0);
	if (is_last && page->is_chunked)
		buf_puts(page->out, HTTP_LAST_CHUNK);
}

void page_free(struct page *page)
{
	rewrite_free(&page->rewrite);
}
