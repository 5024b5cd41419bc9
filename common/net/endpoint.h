/* A host and a port, in the canonical spelling that rules and requests are compared in. No I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"

#define ENDPOINT_HOST_MAX 253
#define ENDPOINT_LABEL_MAX 63
#define PORT_HTTP 80
#define PORT_HTTPS 443

struct endpoint {
	char host[ENDPOINT_HOST_MAX + 1]; /* lower case, with no brackets and no final dot */
	uint16_t port;                    /* 0 if none was given */
};

struct endpoint_text {
	char text[ENDPOINT_HOST_MAX + sizeof("[]:65535")];
};

/*
 * Parses "HOST[:PORT]", where HOST is a name, an IPv4 address or "[IPv6]". Trusts no text, and
 * quotes none in an error. What it accepts is safe to print.
 */
int endpoint_parse(const char *text, struct endpoint *out, struct err *err);

/* For a host that is in its canonical spelling already. */
struct endpoint endpoint_of(const char *host, uint16_t port);

struct endpoint_text endpoint_text(const struct endpoint *endpoint);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
bool endpoint_is_address(const struct endpoint *endpoint);
/* Whether its port is 80 or 443. */
bool endpoint_is_web(const struct endpoint *endpoint);
/* Whether its host is a name at any depth beneath domain. */
bool endpoint_is_beneath(const struct endpoint *endpoint, const char *domain);
