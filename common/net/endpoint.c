#include "common/net/endpoint.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/address.h"
#include "common/text/units.h"

#define DIGITS "0123456789"
#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz-_" DIGITS

static int check_labels(const char *name, struct err *err)
{
	for (const char *label = name;; label++) {
		size_t len = strspn(label, LABEL_CHARACTERS);

		if ((unsigned char)label[len] >= 0x80)
			return err_set(err, "the name is not ASCII: use punycode (xn--...)");
		if (label[len] && label[len] != '.')
			return err_set(err, "a name holds only letters, digits, '-', '_' and '.'");
		if (len == 0 || len > ENDPOINT_LABEL_MAX || label[0] == '-')
			return err_set(err,
				       "each part of a name has 1 to %d characters, and does "
				       "not start with '-'",
				       ENDPOINT_LABEL_MAX);
		label += len;
		if (!*label)
			return 0;
	}
}

/* Resolvers take 127.1, 0x7f000001 and 0177.0.0.1 for addresses, so none may pass as a name. */
static int check_not_numeric(const char *name, struct err *err)
{
	const char *dot = strrchr(name, '.');
	const char *last = dot ? dot + 1 : name;
	char usual[INET_ADDRSTRLEN];
	struct in_addr ipv4;

	if (inet_aton(name, &ipv4))
		return err_set(err, "write an address as four decimal numbers: this one means %s",
			       inet_ntop(AF_INET, &ipv4, usual, sizeof(usual)));
	if (!last[strspn(last, DIGITS)])
		return err_set(err, "an address is four decimal numbers from 0 to 255");
	return 0;
}

static int parse_host(char *host, struct endpoint *out, struct err *err)
{
	size_t len = strlen(host);
	struct address address;

	if (len > 0 && host[len - 1] == '.')
		host[--len] = '\0';
	if (len == 0)
		return err_set(err, "the host is missing");
	if (len > ENDPOINT_HOST_MAX)
		return err_set(err, "a name has at most %d characters", ENDPOINT_HOST_MAX);
	for (char *at = host; *at; at++)
		if (isascii(*at))
			*at = tolower(*at);
	if (!address_parse(host, &address) &&
	    (check_labels(host, err) < 0 || check_not_numeric(host, err) < 0))
		return -1;
	*out = endpoint_of(host, 0);
	return 0;
}

static int parse_bracketed(char *host, struct endpoint *out, struct err *err)
{
	struct address address;

	if (!str_ends_with(host, "]"))
		return err_set(err, "write an IPv6 address as [ADDRESS] or [ADDRESS]:PORT");
	host[strlen(host) - 1] = '\0';
	if (!strchr(host, ':') || !address_parse(host + 1, &address))
		return err_set(err, "what stands in brackets is not an IPv6 address");
	*out = endpoint_of(address_text(&address).text, 0);
	return 0;
}

int endpoint_parse(const char *text, struct endpoint *out, struct err *err)
{
	AUTO_FREE char *host = xstrdup(text);
	char *colon = strchr(host[0] == '[' ? strchrnul(host, ']') : host, ':');
	struct address address;
	uint64_t port = 0;

	if (colon && address_parse(host, &address))
		return err_set(err, "write an IPv6 address in brackets: [%s]", host);
	if (colon) {
		*colon = '\0';
		if (!units_parse_u64(colon + 1, &port) || port == 0 || port > UINT16_MAX)
			return err_set(err, "a port is a number from 1 to %d", UINT16_MAX);
	}
	if ((host[0] == '[' ? parse_bracketed(host, out, err) : parse_host(host, out, err)) < 0)
		return -1;
	out->port = port;
	return 0;
}

struct endpoint endpoint_of(const char *host, uint16_t port)
{
	struct endpoint endpoint = { .port = port };

	memcpy(endpoint.host, host, MIN(strlen(host), (size_t)ENDPOINT_HOST_MAX));
	return endpoint;
}

struct endpoint_text endpoint_text(const struct endpoint *endpoint)
{
	struct endpoint_text out;
	int len = snprintf(out.text, sizeof(out.text), strchr(endpoint->host, ':') ? "[%s]" : "%s",
			   endpoint->host);

	if (endpoint->port)
		snprintf(out.text + len, sizeof(out.text) - len, ":%u", endpoint->port);
	return out;
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
	return a->port == b->port && str_eq(a->host, b->host);
}

bool endpoint_is_address(const struct endpoint *endpoint)
{
	struct address address;

	return address_parse(endpoint->host, &address);
}

bool endpoint_is_web(const struct endpoint *endpoint)
{
	return endpoint->port == PORT_HTTP || endpoint->port == PORT_HTTPS;
}

bool endpoint_is_beneath(const struct endpoint *endpoint, const char *domain)
{
	AUTO_FREE char *suffix = xasprintf(".%s", domain);

	return !endpoint_is_address(endpoint) && str_ends_with(endpoint->host, suffix);
}
