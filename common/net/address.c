#include "common/net/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/units.h"

#define IPV4_OFFSET 12
#define IPV4_LEN 4

static const struct address ipv4_prefix = { .bytes = { [10] = 0xff, [11] = 0xff } };

/* From IANA's registries of special-purpose addresses. The first that matches counts. */
static const struct {
	const char *range;
	const char *restriction;
} ranges[] = {
	{ "0.0.0.0/8", "an unspecified address" },
	{ "10.0.0.0/8", "a private address" },
	{ "100.64.0.0/10", "a carrier's private address" },
	{ "127.0.0.0/8", "a loopback address" },
	{ "169.254.0.0/16", "a link-local address" },
	{ "172.16.0.0/12", "a private address" },
	{ "192.0.0.0/24", "a reserved address" },
	{ "192.0.2.0/24", "a reserved address" },
	{ "192.88.99.0/24", "a reserved address" },
	{ "192.168.0.0/16", "a private address" },
	{ "198.18.0.0/15", "a reserved address" },
	{ "198.51.100.0/24", "a reserved address" },
	{ "203.0.113.0/24", "a reserved address" },
	{ "224.0.0.0/4", "a multicast address" },
	{ "240.0.0.0/4", "a reserved address" },
	{ "0.0.0.0/0", NULL },
	{ "::/128", "an unspecified address" },
	{ "::1/128", "a loopback address" },
	{ "fc00::/7", "a private address" },
	{ "fe80::/10", "a link-local address" },
	{ "ff00::/8", "a multicast address" },
	{ "2001::/23", "a reserved address" },
	{ "2001:db8::/32", "a reserved address" },
	{ "3fff::/20", "a reserved address" },
	{ "2000::/3", NULL },
};

static struct address from_ipv4(const void *bytes)
{
	struct address address = ipv4_prefix;

	memcpy(address.bytes + IPV4_OFFSET, bytes, IPV4_LEN);
	return address;
}

bool address_is_ipv4(const struct address *address)
{
	return memcmp(address->bytes, ipv4_prefix.bytes, IPV4_OFFSET) == 0;
}

struct address address_from_ipv4(uint32_t number)
{
	return from_ipv4(&(uint32_t){ htonl(number) });
}

uint32_t address_to_ipv4(const struct address *address)
{
	uint32_t number;

	memcpy(&number, address->bytes + IPV4_OFFSET, IPV4_LEN);
	return ntohl(number);
}

bool address_equal(const struct address *a, const struct address *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

bool address_parse(const char *text, struct address *out)
{
	*out = ipv4_prefix;
	return inet_pton(AF_INET, text, out->bytes + IPV4_OFFSET) == 1 ||
	       inet_pton(AF_INET6, text, out->bytes) == 1;
}

struct address_text address_text(const struct address *address)
{
	struct address_text out;

	if (address_is_ipv4(address))
		inet_ntop(AF_INET, address->bytes + IPV4_OFFSET, out.text, sizeof(out.text));
	else
		inet_ntop(AF_INET6, address->bytes, out.text, sizeof(out.text));
	return out;
}

bool address_from_socket(const struct sockaddr *name, struct address *out)
{
	if (name->sa_family == AF_INET)
		*out = from_ipv4(&((const struct sockaddr_in *)name)->sin_addr);
	else if (name->sa_family == AF_INET6)
		memcpy(out->bytes, &((const struct sockaddr_in6 *)name)->sin6_addr, sizeof(*out));
	else
		return false;
	return true;
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
			    struct sockaddr_storage *out)
{
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htons(port) };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) };

	if (address_is_ipv4(address)) {
		memcpy(&ipv4.sin_addr, address->bytes + IPV4_OFFSET, IPV4_LEN);
		memcpy(out, &ipv4, sizeof(ipv4));
		return sizeof(ipv4);
	}
	memcpy(&ipv6.sin6_addr, address->bytes, sizeof(address->bytes));
	memcpy(out, &ipv6, sizeof(ipv6));
	return sizeof(ipv6);
}

bool address_within(const struct address *address, const char *range)
{
	const char *slash = strchrnul(range, '/');
	AUTO_FREE char *first = xstrndup(range, slash - range);
	unsigned implied_bits = strchr(first, ':') ? 0 : IPV4_OFFSET * 8;
	struct address base;
	uint64_t bits;

	if (!*slash || !address_parse(first, &base) || !units_parse_u64(slash + 1, &bits) ||
	    bits > sizeof(base.bytes) * 8 - implied_bits)
		return false;
	for (unsigned bit = 0; bit < implied_bits + bits; bit++)
		if ((address->bytes[bit / 8] ^ base.bytes[bit / 8]) & (0x80 >> (bit % 8)))
			return false;
	return true;
}

/* Where packets end up after NAT64 or 6to4. */
static struct address translated(const struct address *address)
{
	if (address_within(address, "64:ff9b::/96"))
		return from_ipv4(address->bytes + IPV4_OFFSET);
	if (address_within(address, "2002::/16"))
		return from_ipv4(address->bytes + 2);
	return *address;
}

static const char *restriction_by_range(const struct address *address)
{
	for (size_t i = 0; i < ARRAY_LEN(ranges); i++)
		if (address_within(address, ranges[i].range))
			return ranges[i].restriction;
	return "a reserved address";
}

const char *address_restriction(const struct address *address, const struct address *own,
				size_t own_count)
{
	struct address target = translated(address);
	const char *restriction = restriction_by_range(&target);

	for (size_t i = 0; i < own_count && !restriction; i++)
		if (memcmp(&own[i], address, sizeof(target)) == 0 ||
		    memcmp(&own[i], &target, sizeof(target)) == 0)
			restriction = "an address of the host itself";
	return restriction;
}
