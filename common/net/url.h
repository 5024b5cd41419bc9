/*
 * Splits a URL with uriparser. Whoever decides on a URL's host connects to url.at, and never hands
 * the text to a second parser. Trusts no text, and quotes none in an error. No I/O.
 */
#pragma once

#include "common/base/cursor.h"
#include "common/net/endpoint.h"

enum url_scheme {
	URL_NO_SCHEME,
	URL_HTTP,
	URL_HTTPS,
	URL_OTHER_SCHEME,
};

struct url {
	enum url_scheme scheme;
	bool has_credentials;
	struct endpoint at; /* its port is 0 unless the URL gives one */
	const char *path;   /* the rest of the text, with any query and fragment; may be empty */
};

/* Parses "[SCHEME://][USER[:PASSWORD]@]HOST[:PORT][PATH]". The path is not checked. */
int url_parse(const char *text, struct url *out, struct err *err);

/*
 * The same for a proxy setting. People leave '@' and '/' unescaped in its password, so all that
 * stands before the last '@' is taken as the credentials. The path is dropped.
 */
int url_parse_proxy(const char *text, struct url *out, struct cursor *credentials, struct err *err);

/* The host and the port to connect to. The default is 443 for https, and otherwise 80. */
struct endpoint url_endpoint(const struct url *url);

/* "SCHEME://HOST[:PORT]" of an http or https URL, with no default port. The caller frees it. */
char *url_origin(const struct url *url);

/* Takes one layer of %XX escapes off text, in place. Returns the new length: it may hold NULs. */
size_t url_decode(char *text);
