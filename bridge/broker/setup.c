#include "bridge/broker/setup.h"

#include "bridge/broker/protocol.h"
#include "bridge/http/headers.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/url.h"
#include "common/os/file.h"
#include "common/sandbox/landlock.h"

#define DNS_PORT 53
#define CURL_PROXY_PORT 1080 /* libcurl's default for a proxy, unless it is an https one */

static size_t count_field(const struct msg *msg, const char *field)
{
	AUTO(strv_free) struct strv values = { 0 };

	msg_get_list(msg, field, &values);
	return values.len;
}

static struct upstream read_upstream(const struct msg *msg, size_t index)
{
	return (struct upstream){
		.name = msg_dup_nth(msg, "name", index),
		.url = msg_dup_nth(msg, "upstream", index),
		.header = msg_dup_nth(msg, "header", index),
		.prefix = msg_dup_nth(msg, "prefix", index),
		.key = msg_dup_nth(msg, "key", index),
		.proxy = msg_dup_nth(msg, "https_proxy", 0),
		.no_proxy = msg_dup_nth(msg, "no_proxy", 0),
	};
}

/* Writes the URL afresh from its parts, so that libcurl cannot find another host in it. */
static int rewrite_url(struct upstream *upstream, struct err *err)
{
	AUTO_FREE char *given = upstream->url;
	struct url url;

	upstream->url = NULL;
	while (str_ends_with(given, "/"))
		given[strlen(given) - 1] = '\0';
	if (url_parse(given, &url, err) < 0 || url.scheme != URL_HTTPS || url.has_credentials ||
	    strpbrk(url.path, "?# "))
		return err_set(err, "its upstream must be an https URL with no user and no query");
	upstream->url = xasprintf("https://%s%s", endpoint_text(&url.at).text, url.path);
	upstream->port = url_endpoint(&url).port;
	return 0;
}

static int check_key(const struct upstream *upstream, struct err *err)
{
	if (!headers_is_name(upstream->header, strlen(upstream->header)) ||
	    !headers_is_value(upstream->prefix, strlen(upstream->prefix)))
		return err_set(err, "its header or prefix is malformed");
	if (!*upstream->key || !headers_is_value(upstream->key, strlen(upstream->key)))
		return err_set(err, "its key is empty or has a control character");
	return 0;
}

int setup_trust(const struct msg *msg, struct err *err)
{
	const char *ca = msg_get(msg, "ca") ?: "";

	return file_write(SETUP_CA_FILE, ca, strlen(ca), 0600, err);
}

int setup_read(const struct msg *msg, struct setup *out, struct err *err)
{
	size_t count = count_field(msg, "name");

	if (msg_expect(msg, BROKER_SETUP, err) < 0)
		return -1;
	/* A gap would send one secret's key to another's upstream. */
	for (const char *const *field = ARGV("upstream", "header", "prefix", "key"); *field;
	     field++)
		if (count_field(msg, *field) != count)
			return err_set(err, "each secret needs one '%s'", *field);
	out->upstreams = xcalloc(count + 1, sizeof(*out->upstreams));
	while (out->count < count) {
		struct upstream *upstream = &out->upstreams[out->count];

		*upstream = read_upstream(msg, out->count);
		if (request_filter_read(msg, out->count++, &upstream->filter, err) < 0 ||
		    rewrite_url(upstream, err) < 0 || check_key(upstream, err) < 0)
			return err_wrap(err, "secret '%s'", upstream->name);
	}
	return setup_trust(msg, err);
}

/* A malformed proxy gets the default too. Each transfer will say what is wrong with it. */
static uint16_t proxy_port(const char *proxy)
{
	struct cursor credentials;
	struct err ignored;
	struct url url;

	if (url_parse_proxy(proxy, &url, &credentials, &ignored) < 0)
		return CURL_PROXY_PORT;
	return url.at.port ?: url.scheme == URL_HTTPS ? PORT_HTTPS : CURL_PROXY_PORT;
}

int setup_limit_ports(const struct setup *setup, struct err *err)
{
	AUTO_FREE uint16_t *ports = xcalloc(2 * setup->count + 1, sizeof(*ports));
	size_t count = 0;

	ports[count++] = DNS_PORT;
	for (size_t i = 0; i < setup->count; i++) {
		ports[count++] = setup->upstreams[i].port;
		if (*setup->upstreams[i].proxy)
			ports[count++] = proxy_port(setup->upstreams[i].proxy);
	}
	return landlock_limit_ports(ports, count, err);
}

void upstream_free(struct upstream *upstream)
{
	free(upstream->name);
	free(upstream->url);
	free(upstream->header);
	free(upstream->prefix);
	free(upstream->key);
	free(upstream->proxy);
	free(upstream->no_proxy);
	request_filter_free(&upstream->filter);
}

void setup_free(struct setup *setup)
{
	for (size_t i = 0; i < setup->count; i++)
		upstream_free(&setup->upstreams[i]);
	free(setup->upstreams);
}
