#include "bridge/egress/host_proxy.h"

#include <ctype.h>
#include <nettle/base64.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/address.h"

static char *encode_credentials(const char *text)
{
	AUTO(buf_free) struct buf plain = { 0 };
	char *encoded;

	for (const char *at = text; *at; at++) {
		char byte = *at;

		if (byte == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
			byte = strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		}
		buf_append(&plain, &byte, 1);
	}
	if (!strchr(text, ':'))
		buf_puts(&plain, ":");
	encoded = xcalloc(BASE64_ENCODE_RAW_LENGTH(plain.len) + 1, 1);
	base64_encode_raw(encoded, plain.len, (const uint8_t *)plain.data);
	return encoded;
}

int host_proxy_parse(const char *url, struct host_proxy *out, struct err *err)
{
	const char *scheme_end = strstr(url, "://");
	AUTO_FREE char *rest = xstrdup(scheme_end ? scheme_end + strlen("://") : url);
	char *at = strrchr(rest, '@');
	char *host = at ? at + 1 : rest;
	struct err unquotable;

	*out = (struct host_proxy){ 0 };
	if (scheme_end && strncasecmp(url, "http://", strlen("http://")) != 0)
		return err_set(err,
			       "the host's proxy is not an http:// one, the only kind that "
			       "vmrun can use: set another, or list this destination in no_proxy");
	*strchrnul(host, '/') = '\0';
	if (endpoint_parse(host, &out->at, &unquotable) < 0)
		return err_set(err, "the host's proxy setting is malformed: write it as "
				    "http://[USER:PASSWORD@]HOST:PORT");
	out->at.port = out->at.port ?: PORT_HTTP;
	if (at) {
		*at = '\0';
		out->credentials = encode_credentials(rest);
	}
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
