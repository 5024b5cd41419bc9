#include "bridge/egress/host_proxy.h"

#include <nettle/base64.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/address.h"
#include "common/net/url.h"

static char *encode_credentials(struct cursor escaped)
{
	bool has_password = memchr(escaped.at, ':', escaped.left);
	AUTO_FREE char *plain = xasprintf("%.*s%s", (int)escaped.left, (const char *)escaped.at,
					  has_password ? "" : ":");
	size_t len = url_decode(plain);
	char *encoded = xcalloc(BASE64_ENCODE_RAW_LENGTH(len) + 1, 1);

	base64_encode_raw(encoded, len, (const uint8_t *)plain);
	return encoded;
}

int host_proxy_parse(const char *text, struct host_proxy *out, struct err *err)
{
	struct cursor credentials;
	struct url url;

	*out = (struct host_proxy){ 0 };
	if (url_parse_proxy(text, &url, &credentials, err) < 0)
		return err_set(err, "the host's proxy setting is malformed: write it as "
				    "http://[USER:PASSWORD@]HOST:PORT");
	if (url.scheme != URL_HTTP && url.scheme != URL_NO_SCHEME)
		return err_set(err,
			       "the host's proxy is not an http:// one, the only kind that "
			       "vmrun can use: set another, or list this destination in no_proxy");
	out->at = url_endpoint(&url);
	if (url.has_credentials)
		out->credentials = encode_credentials(credentials);
	return 0;
}

void host_proxy_free(struct host_proxy *proxy)
{
	free(proxy->credentials);
	*proxy = (struct host_proxy){ 0 };
}

static bool entry_covers(const char *entry, const struct endpoint *to)
{
	const char *domain = str_after(entry, "*.") ?: str_after(entry, ".") ?: entry;
	struct endpoint listed;
	struct address address;
	struct err ignored;

	if (str_eq(entry, "*"))
		return true;
	if (strchr(entry, '/'))
		return address_parse(to->host, &address) && address_within(&address, entry);
	if (address_parse(entry, &address))
		return str_eq(to->host, address_text(&address).text);
	if (endpoint_parse(domain, &listed, &ignored) < 0 ||
	    (listed.port && listed.port != to->port))
		return false;
	return str_eq(to->host, listed.host) || endpoint_is_beneath(to, listed.host);
}

bool host_proxy_is_bypassed(const char *no_proxy, const struct endpoint *to)
{
	AUTO_FREE char *list = xstrdup(no_proxy);

	for (char *rest = list; rest;)
		if (entry_covers(strsep(&rest, ", \t"), to))
			return true;
	return false;
}
