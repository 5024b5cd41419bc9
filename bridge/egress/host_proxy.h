/* Reads the host's own proxy settings: http_proxy, https_proxy and no_proxy. No I/O. */
#pragma once

#include "common/net/endpoint.h"

struct host_proxy {
	struct endpoint at;
	char *credentials; /* "USER:PASSWORD" in base64, or NULL */
};

/* Parses "[http://][USER:PASSWORD@]HOST[:PORT][/]". An error quotes nothing of it. */
int host_proxy_parse(const char *text, struct host_proxy *out, struct err *err);
void host_proxy_free(struct host_proxy *proxy);

/* Whether a no_proxy list of domains, addresses and ranges, or "*", covers a destination. */
bool host_proxy_is_bypassed(const char *no_proxy, const struct endpoint *to);
