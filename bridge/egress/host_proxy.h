/* The host's own proxies, as its settings spell them. No I/O. */
#pragma once

#include "common/net/endpoint.h"

struct proxy {
	struct endpoint at;
	char *credentials; /* "USER:PASSWORD" in base64, or NULL */
};

/* Parses "[http://][USER:PASSWORD@]HOST[:PORT][/]". An error quotes nothing of it. */
int proxy_parse(const char *url, struct proxy *out, struct err *err);
void proxy_free(struct proxy *proxy);

/* Whether a no_proxy list of domains, addresses and ranges, or "*", covers a destination. */
bool proxy_is_bypassed(const char *no_proxy, const struct endpoint *to);
