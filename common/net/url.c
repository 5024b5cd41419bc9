#include "common/net/url.h"

#include <uriparser/Uri.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define RANGE_LEN(range) ((int)((range).afterLast - (range).first))

/* Returns what follows "SCHEME://", or all of text if it has no scheme. */
static const char *skip_scheme(const char *text)
{
	return str_after(text + strcspn(text, ":/"), "://") ?: text;
}

static enum url_scheme scheme_of(const UriUriA *uri)
{
	AUTO_FREE char *name = NULL;

	if (!uri->scheme.first)
		return URL_NO_SCHEME;
	name = xstrndup(uri->scheme.first, RANGE_LEN(uri->scheme));
	if (strcasecmp(name, "http") == 0)
		return URL_HTTP;
	return strcasecmp(name, "https") == 0 ? URL_HTTPS : URL_OTHER_SCHEME;
}

static int read_parts(const UriUriA *uri, struct url *out, struct err *err)
{
	bool is_bracketed = uri->hostData.ip6 || uri->hostData.ipFuture.first;
	AUTO_FREE char *host = NULL;

	if (RANGE_LEN(uri->hostText) == 0)
		return err_set(err, "the host is missing");
	out->scheme = scheme_of(uri);
	out->has_credentials = uri->userInfo.first;
	host = xasprintf("%s%.*s%s%s%.*s", is_bracketed ? "[" : "", RANGE_LEN(uri->hostText),
			 uri->hostText.first, is_bracketed ? "]" : "",
			 uri->portText.first ? ":" : "", RANGE_LEN(uri->portText),
			 uri->portText.first ?: "");
	return endpoint_parse(host, &out->at, err);
}

int url_parse(const char *text, struct url *out, struct err *err)
{
	const char *authority = skip_scheme(text);
	const char *path = authority + strcspn(authority, "/?#");
	/* uriparser does not get the path: clients send "?a[]={b}", which RFC 3986 forbids. */
	AUTO_FREE char *start =
		xasprintf("%s%.*s", authority == text ? "//" : "", (int)(path - text), text);
	UriUriA uri;
	int result;

	*out = (struct url){ .path = path };
	if (uriParseSingleUriA(&uri, start, NULL) != URI_SUCCESS)
		return err_set(err, "the URL is malformed before its path");
	result = read_parts(&uri, out, err);
	uriFreeUriMembersA(&uri);
	return result;
}

int url_parse_proxy(const char *text, struct url *out, struct cursor *credentials, struct err *err)
{
	const char *authority = skip_scheme(text);
	const char *at_sign = strrchr(authority, '@');
	AUTO_FREE char *bare = xasprintf("%.*s%s", (int)(authority - text), text,
					 at_sign ? at_sign + 1 : authority);
	int result = url_parse(bare, out, err);

	out->path = "";
	out->has_credentials = at_sign;
	*credentials = cursor_over(authority, at_sign ? at_sign - authority : 0);
	return result;
}

struct endpoint url_endpoint(const struct url *url)
{
	return endpoint_of(url->at.host, url->at.port
						 ?: url->scheme == URL_HTTPS ? PORT_HTTPS
									     : PORT_HTTP);
}

char *url_origin(const struct url *url)
{
	bool is_https = url->scheme == URL_HTTPS;
	struct endpoint at = url->at;

	if (at.port == (is_https ? PORT_HTTPS : PORT_HTTP))
		at.port = 0;
	return xasprintf("%s://%s", is_https ? "https" : "http", endpoint_text(&at).text);
}

size_t url_decode(char *text)
{
	return uriUnescapeInPlaceA(text) - text;
}
